import type { Column } from "../api/types.ts";
import { usePipeline } from "../model/selection.ts";

interface Props {
  label: string;
  value: string;
  columns: Column[];
  none?: string;
  onChange: (name: string) => void;
}

/** The columns, under the source or step that each comes from. */
export function ColumnSelect({ label, value, columns, none = "Column…", onChange }: Props) {
  const { nodes } = usePipeline();
  const known = columns.find(({ name }) => name.toLowerCase() === value.toLowerCase());
  const groups = Map.groupBy(columns, ({ origin }) => origin);
  return (
    <select
      aria-label={label}
      value={known?.name ?? value}
      data-unset={!value || undefined}
      onChange={(event) => onChange(event.target.value)}
    >
      <option value="">{none}</option>
      {value && !known && <option>{value}</option>}
      {[...groups].map(([origin, members]) => (
        <optgroup
          key={origin ?? ""}
          label={nodes.find(({ id }) => id === origin)?.title ?? "Columns"}
        >
          {members.map(({ name, type }) => (
            <option key={name} value={name} title={type}>
              {name}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}
