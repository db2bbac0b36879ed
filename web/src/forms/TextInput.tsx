import { useId } from "react";
import { useDraft } from "./useDraft.ts";

export interface Suggestion {
  value: string;
  note?: string;
}

interface Props {
  label: string;
  value: string;
  hint?: string;
  suggestions?: Suggestion[];
  /** Commits after a pause in typing too, and not only on Enter or on leaving. */
  live?: boolean;
  onCommit: (text: string) => void;
}

export function TextInput({ label, value, hint, suggestions, live, onCommit }: Props) {
  const draft = useDraft(value, onCommit, live);
  const list = useId();
  return (
    <>
      <input
        type="text"
        aria-label={label}
        placeholder={hint}
        spellCheck={false}
        autoComplete="off"
        list={suggestions && list}
        value={draft.text}
        onChange={({ target, nativeEvent }) => {
          draft.change(target.value);
          const picked = !/^(insertText|delete)/.test((nativeEvent as InputEvent).inputType ?? "");
          if (picked && suggestions?.some((one) => one.value === target.value)) draft.commit();
        }}
        onBlur={draft.commit}
        onKeyDown={(event) => event.key === "Enter" && draft.commit()}
      />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((one) => (
            <option key={one.value} value={one.value} label={one.note} />
          ))}
        </datalist>
      )}
    </>
  );
}
