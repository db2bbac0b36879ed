import { ArrowDown, ArrowUp, ChartNoAxesColumn } from "lucide-react";
import type { Column, ColumnProfile, Profile } from "../api/types.ts";
import { useView } from "../preview/store.ts";
import { Menu } from "../ui/Popover.tsx";
import { count, number } from "../ui/words.ts";
import { ColumnName } from "./DataGrid.tsx";
import { canFilter, filterBy } from "./filtering.ts";

function percent(part: number, whole: number): string {
  const rounded = Math.round((100 * part) / whole);
  return rounded === 0 ? "<1%" : rounded === 100 && part < whole ? ">99%" : `${rounded}%`;
}

function TopValues({
  column,
  own,
  total,
  close,
}: {
  column: Column;
  own: ColumnProfile;
  total: number;
  close: () => void;
}) {
  const values = [...own.values, ...(own.nulls > 0 ? [{ value: null, count: own.nulls }] : [])];
  return (
    <div className="menu top-values">
      <p className="muted">
        {count(own.distinct ?? 0, "different value")} in {count(total, "row")}
      </p>
      {values.map(({ value, count: rows }) => (
        <button
          key={JSON.stringify(value)}
          type="button"
          title="Keep only these rows"
          disabled={!canFilter(column)}
          style={{ backgroundSize: `${(100 * rows) / total}% 100%` }}
          onClick={() => {
            close();
            filterBy(column, value, "=");
          }}
        >
          <span className={`grow clip ${value === null ? "null" : ""}`}>{value ?? "NULL"}</span>
          <small>{number(rows)}</small>
        </button>
      ))}
    </div>
  );
}

export function ColumnHeader({ column, profile }: { column: Column; profile?: Profile }) {
  const sorted = useView((state) => state.sort === column.name);
  const descending = useView((state) => state.descending);
  const own = profile?.columns[column.name];
  const isShape = column.type === "GEOMETRY";
  const cycle = () =>
    useView.setState({ sort: sorted && descending ? undefined : column.name, descending: sorted });
  return (
    <>
      <button
        type="button"
        className="sort"
        title={`Sort by ${column.name}`}
        disabled={isShape}
        onClick={cycle}
      >
        <ColumnName column={column}>
          {own && profile && own.nulls > 0 && (
            <span className="missed"> · {percent(own.nulls, profile.total)} null</span>
          )}
        </ColumnName>
        {sorted && (descending ? <ArrowDown /> : <ArrowUp />)}
      </button>
      {own && profile && !isShape && (
        <Menu
          label={`Top values of ${column.name}`}
          aria-label={`Top values of ${column.name}`}
          className="icon"
          face={<ChartNoAxesColumn />}
        >
          {(close) => <TopValues column={column} own={own} total={profile.total} close={close} />}
        </Menu>
      )}
    </>
  );
}
