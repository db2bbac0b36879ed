import { Plus, X } from "lucide-react";
import { useState } from "react";
import type { Column } from "../api/types.ts";
import { Chips } from "../forms/Chips.tsx";
import { ColumnSelect } from "../forms/ColumnSelect.tsx";
import { TextInput } from "../forms/TextInput.tsx";
import { IconButton } from "../ui/IconButton.tsx";
import { count } from "../ui/words.ts";
import {
  type Clause,
  type Condition,
  conditionSql,
  parseCondition,
  TESTS,
  type Test,
  takesList,
  takesValue,
} from "./conditions.ts";
import { useValues } from "./samples.tsx";

const BLANK: Clause = { column: "", test: "=", values: [] };

interface RowProps {
  clause: Clause;
  columns: Column[];
  onChange: (clause?: Clause) => void;
}

function ClauseRow({ clause, columns, onChange }: RowProps) {
  const { column, test, values } = clause;
  const change = (part: Partial<Clause>) => onChange({ ...clause, sql: undefined, ...part });
  const suggestions = useValues(column).map(({ value, count: rows }) => ({
    value,
    note: count(rows, "row"),
  }));
  return (
    <div className="clause">
      <ColumnSelect
        label="Column"
        value={column}
        columns={columns}
        onChange={(name) => change({ column: name, values: [] })}
      />
      <select
        aria-label="Test"
        value={test}
        onChange={(event) => change({ test: event.target.value as Test })}
      >
        {Object.entries(TESTS).map(([name, words]) => (
          <option key={name} value={name}>
            {words}
          </option>
        ))}
      </select>
      {takesValue(test) && (
        <TextInput
          key={takesList(test) ? values.length : -1}
          label="Value"
          hint="value"
          value={takesList(test) ? "" : (values[0] ?? "")}
          suggestions={suggestions}
          onCommit={(value) =>
            change({ values: takesList(test) ? [...values, value] : value ? [value] : [] })
          }
        />
      )}
      <IconButton icon={X} label="Remove the condition" onClick={() => onChange()} />
      {takesList(test) && (
        <Chips
          names={values}
          onRemove={(index) => change({ values: values.toSpliced(index, 1) })}
        />
      )}
    </div>
  );
}

interface Props {
  sql: string;
  columns: Column[];
  onChange: (sql: string) => void;
}

export function ConditionBuilder({ sql, columns, onChange }: Props) {
  // Clauses that are not complete have no SQL yet, and live here until the SQL changes otherwise.
  const [own, setOwn] = useState<{ sql: string; condition: Condition }>();
  const condition = own?.sql === sql ? own.condition : parseCondition(sql);
  if (!condition)
    return <p className="help">This condition says more than the builder can show.</p>;
  const clauses = condition.clauses.length > 0 ? condition.clauses : [BLANK];
  const change = (part: Partial<Condition>) => {
    const next = { ...condition, clauses, ...part };
    const written = conditionSql(next, columns);
    setOwn({ sql: written, condition: next });
    if (written !== sql) onChange(written);
  };
  return (
    <div className="stack">
      {[...clauses.entries()].map(([position, clause]) => (
        <ClauseRow
          key={position}
          clause={clause}
          columns={columns.filter(({ type }) => type !== "GEOMETRY")}
          onChange={(next) =>
            change({ clauses: clauses.toSpliced(position, 1, ...(next ? [next] : [])) })
          }
        />
      ))}
      <div className="line">
        <button
          type="button"
          className="button quiet small"
          onClick={() => change({ clauses: [...clauses, BLANK] })}
        >
          <Plus /> Add a condition
        </button>
        {clauses.length > 1 && (
          <select
            aria-label="How the conditions combine"
            className="narrow"
            value={condition.joiner}
            onChange={(event) => change({ joiner: event.target.value as Condition["joiner"] })}
          >
            <option value="AND">all must hold</option>
            <option value="OR">any may hold</option>
          </select>
        )}
      </div>
    </div>
  );
}
