import { snippet } from "@codemirror/autocomplete";
import { type EditorView, placeholder } from "@codemirror/view";
import { SquareFunction } from "lucide-react";
import { useRef } from "react";
import type { Column } from "../api/types.ts";
import { useDraft } from "../forms/useDraft.ts";
import { Code } from "../ui/Code.tsx";
import { Menu } from "../ui/Popover.tsx";
import { SNIPPETS, sqlExtensions } from "./completion.ts";

interface Props {
  value: string;
  label: string;
  columns: Column[];
  hint?: string;
  onCommit: (sql: string) => void;
}

export function SqlInput({ value, label, columns, hint = "", onCommit }: Props) {
  const draft = useDraft(value, onCommit, true);
  const view = useRef<EditorView>(undefined);
  const latest = useRef(columns);
  latest.current = columns;
  const insert = (template: string) => {
    if (!view.current) return;
    const { from, to } = view.current.state.selection.main;
    view.current.focus();
    snippet(template)(view.current, null, from, to);
  };
  return (
    <div className="sql">
      <Code
        text={draft.text}
        label={label}
        className="grow"
        extensions={() => [sqlExtensions(() => latest.current), placeholder(hint)]}
        onChange={draft.change}
        onBlur={draft.commit}
        viewRef={view}
      />
      <Menu
        label="Insert a snippet"
        aria-label="Insert a snippet"
        className="icon"
        face={<SquareFunction />}
      >
        {(close) => (
          <div className="menu scroll">
            {SNIPPETS.map(([title, template]) => (
              <button
                key={title}
                type="button"
                onClick={() => {
                  close();
                  insert(template);
                }}
              >
                <span className="grow">{title}</span>
                <small>{/^\w+/.exec(template)?.[0]}</small>
              </button>
            ))}
          </div>
        )}
      </Menu>
    </div>
  );
}
