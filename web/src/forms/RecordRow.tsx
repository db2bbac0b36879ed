import { Ellipsis, GripVertical, X } from "lucide-react";
import { type KeyboardEvent, use, useState } from "react";
import type { RecordType } from "../api/types.ts";
import { edit } from "../document/store.ts";
import { ProblemNotes } from "../problems/ProblemNote.tsx";
import { useProblemsUnder, worst } from "../problems/problems.ts";
import { quoteName } from "../sql/quote.ts";
import { dragItem, useItemDrop } from "../ui/dragging.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { moveIn, removeIn, setIn } from "../yaml/edit.ts";
import { type Data, Raw } from "../yaml/render.ts";
import { asDict, asText, type Dict } from "../yaml/tree.ts";
import { AnyControl, Fields } from "./Field.tsx";
import { type Layout, tailor } from "./layouts.ts";
import { Select } from "./Select.tsx";
import { ScopeContext } from "./scope.ts";
import { keyIn, type Slot } from "./slot.ts";
import { KeyInput } from "./ValueList.tsx";

interface Props {
  record: RecordType;
  layout: Layout;
  list: Slot;
  row: Slot;
  position: number;
  /** Its key, in a map. */
  name?: string;
}

/** What a way starts with when it is chosen, where that can be known. */
function startOf(key: string, before: Dict): Data | undefined {
  if (key === "is_blank") return new Raw("true");
  if (key === "geometry") return "valid";
  if (key === "how") return "count";
  if (!before.from) return undefined;
  return { expr: quoteName(asText(before.from)), codelist: { source: before.from } }[key];
}

function Grip({ list, position }: Pick<Props, "list" | "position">) {
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const to = position + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? Number.NaN);
    const rows = event.currentTarget.closest(".stack")?.children;
    if (Number.isNaN(to)) return;
    event.preventDefault();
    edit((text) => moveIn(text, list.path, position, to));
    rows?.[to]?.querySelector<HTMLElement>(".grip")?.focus();
  };
  return (
    <IconButton
      icon={GripVertical}
      className="grip"
      label="Move: drag, or use the arrow keys"
      draggable
      onDragStart={(event) => dragItem(event, list.path.join(), position)}
      onKeyDown={onKeyDown}
    />
  );
}

export function RecordRow({ record, layout, list, row, position, name }: Props) {
  const scope = use(ScopeContext);
  const [wanted, setWanted] = useState<string>();
  const [expanded, setExpanded] = useState(false);
  const problems = useProblemsUnder(row.path);
  const drop = useItemDrop(list.path.join(), (from) =>
    edit((text) => moveIn(text, list.path, from, position)),
  );
  const { shorthand } = record;
  const value =
    typeof row.value === "string" && shorthand ? { [shorthand]: row.value } : asDict(row.value);
  const options = record.options.map((option) => tailor(option, value, scope, record));
  const fallback = wanted ?? (layout.ways.length > 4 ? "SQL" : layout.ways[0]?.[0]);
  const [words, ...keys] = layout.ways.find(([, ...own]) =>
    own.some((key) => value[key] !== undefined),
  ) ??
    layout.ways.find(([own]) => own === fallback) ?? [""];
  const wayKeys = layout.ways.flatMap(([, ...own]) => own);
  const rest = options.filter(
    (option) =>
      option.name !== layout.name &&
      !wayKeys.includes(option.name) &&
      (record.noun !== "a field" || value[option.name]),
  );
  const open = expanded || layout.ways.length === 0;

  const changeWay = (chosen: string) => {
    const key = layout.ways.find(([own]) => own === chosen)?.[1] ?? "";
    const start = startOf(key, value);
    setWanted(chosen);
    if (typeof row.value === "string")
      return row.set({ to: name ? undefined : row.value, [key]: start });
    edit((text) => {
      const cleared = wayKeys.reduce((yaml, old) => removeIn(yaml, [...row.path, old]), text);
      return start === undefined ? cleared : setIn(cleared, [...row.path, key], start);
    });
  };
  const control = (key?: string) => {
    const option = options.find((one) => one.name === key);
    return (
      option && (
        <div
          key={key}
          className="cell"
          data-option={key}
          data-kind={option.form === "list" ? "list" : option.kind}
        >
          <AnyControl
            option={{ hint: key, ...option }}
            slot={keyIn(row, option.name, shorthand)}
            compact
          />
        </div>
      )
    );
  };
  const settings = rest.filter((option) => value[option.name] !== undefined);

  return (
    <div className={`record ${worst(problems)?.severity ?? ""}`} {...drop}>
      {name === undefined && <Grip list={list} position={position} />}
      <div className="cells">
        {name === undefined ? (
          control(layout.name)
        ) : (
          <div className="cell" data-option={layout.name}>
            <KeyInput map={list} name={name} label="Name" />
          </div>
        )}
        {layout.ways.length > 1 && (
          <div className="cell way">
            <Select
              label="Kind"
              value={words}
              choices={layout.ways.map(([own]) => own)}
              onChange={changeWay}
            />
          </div>
        )}
        {keys.map(control)}
        {!open && settings.length > 0 && (
          <p className="samples clip">
            {settings.map((option) => `${option.name}: ${value[option.name]}`).join(" · ")}
          </p>
        )}
        {open && (
          <div className="nested">
            <Fields options={rest} record={row} shorthand={shorthand} quiet />
          </div>
        )}
        <ProblemNotes
          problems={problems.filter(
            ({ severity, path }) =>
              severity !== "unfinished" && !path.slice(row.path.length).includes("cases"),
          )}
        />
      </div>
      {rest.length > 0 && layout.ways.length > 0 && (
        <IconButton
          icon={Ellipsis}
          label={`More: ${rest.map((option) => option.name).join(", ")}`}
          aria-expanded={open}
          onClick={() => setExpanded(!open)}
        />
      )}
      <IconButton icon={X} label="Remove the row" onClick={() => row.set()} />
    </div>
  );
}
