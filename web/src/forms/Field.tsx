import { Plus } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { flushSync } from "react-dom";
import { ProblemNotes } from "../problems/ProblemNote.tsx";
import { useProblemsUnder, worst } from "../problems/problems.ts";
import { Control, type ControlProps, type FormOption, labelOf } from "./Control.tsx";
import { formHelp } from "./help.ts";
import { RecordList } from "./RecordList.tsx";
import { keyIn, type Slot } from "./slot.ts";
import { ValueList, ValueMap } from "./ValueList.tsx";
import "./forms.css";

export const INPUTS = "input, select, .cm-content";

export function AnyControl(props: ControlProps) {
  const { option, slot } = props;
  if (option.record && option.form === "one")
    return (
      <div className="nested">
        <Fields options={option.record.options} record={slot} quiet={props.compact} />
      </div>
    );
  if (option.record) return <RecordList option={option} record={option.record} slot={slot} />;
  if (option.form === "list") return <ValueList {...props} />;
  return option.form === "map" ? <ValueMap {...props} /> : <Control {...props} />;
}

interface Props {
  option: FormOption;
  slot: Slot;
  /** Something around it shows the problems. */
  quiet?: boolean;
  /** In place of the usual control. */
  children?: ReactNode;
}

export function Field({ option, slot, quiet, children }: Props) {
  const under = useProblemsUnder(slot.path);
  // The rows of a list of records show their own.
  const problems = under.filter(({ path }) => !option.record || path.length === slot.path.length);
  const control = children ?? <AnyControl option={option} slot={slot} compact={quiet} />;
  const isSwitch = option.kind === "boolean" && option.default !== undefined;
  const shown = quiet ? [] : problems.filter(({ severity }) => severity !== "unfinished");
  const state = worst(problems)?.severity;
  return (
    <div className={`field ${state ?? ""}`} data-option={option.name}>
      {isSwitch ? (
        // biome-ignore lint/a11y/noLabelWithoutControl: the control is a checkbox
        <label className="caption switch">
          {control} {labelOf(option)}
        </label>
      ) : (
        <>
          <span className="caption">
            {labelOf(option)}
            {state === "unfinished" && <em>needed</em>}
          </span>
          {control}
        </>
      )}
      <ProblemNotes problems={shown} />
      {option.help && <p className="help">{formHelp(option)}</p>}
    </div>
  );
}

export function Fields(props: {
  options: FormOption[];
  record: Slot;
  shorthand?: string | null;
  quiet?: boolean;
}) {
  return props.options.map((option) => (
    <Field
      key={option.name}
      option={option}
      slot={keyIn(props.record, option.name, props.shorthand)}
      quiet={props.quiet}
    />
  ));
}

/** The first input that the click brings about gets the focus. */
export function AddButton({ children, onClick }: { children: ReactNode; onClick: () => void }) {
  const add = ({ currentTarget }: MouseEvent) => {
    const list = currentTarget.closest(".stack");
    const inputs = () => [...(list?.querySelectorAll<HTMLElement>(INPUTS) ?? [])];
    const before = inputs();
    flushSync(onClick);
    const fresh = inputs().find((input) => !before.includes(input));
    fresh?.focus();
    if (fresh instanceof HTMLInputElement) fresh.select();
  };
  return (
    <button type="button" className="button quiet small" onClick={add}>
      <Plus /> {children}
    </button>
  );
}
