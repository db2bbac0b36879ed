import { CircleAlert, Copy, Download, Funnel, FunnelX, Rows3 } from "lucide-react";
import { useState } from "react";
import { job } from "../api/client.ts";
import type { Cell, Column, Page, Progress } from "../api/types.ts";
import { useAnswer } from "../api/useAnswer.ts";
import { TextInput } from "../forms/TextInput.tsx";
import { partOf, useNode, usePipeline } from "../model/selection.ts";
import { usePointer, usePreview, useView } from "../preview/store.ts";
import type { Test } from "../sql/conditions.ts";
import { isNumberType } from "../sql/quote.ts";
import { Empty } from "../ui/Empty.tsx";
import { IconButton } from "../ui/IconButton.tsx";
import { Popover } from "../ui/Popover.tsx";
import { count, number, sentence } from "../ui/words.ts";
import { ColumnHeader } from "./ColumnHeader.tsx";
import { DataGrid } from "./DataGrid.tsx";
import { exportCsv } from "./exporting.ts";
import { canFilter, filterBy } from "./filtering.ts";

export function progressWords({ title, count: done = 0, total, noun = "row" }: Progress): string {
  if (noun === "request")
    return `looking up… ${number(done)}${total ? ` / ${number(total)}` : ""} requests`;
  return `${title}… ${count(done, noun)}`;
}

function statusOf({ rows, matching, total, sampled }: Page): string {
  const all = count(total, "row") + (sampled ? ", sampled" : "");
  const found = matching < total ? `${number(matching)} of ${all}` : all;
  return rows.length < matching ? `${found} · first ${number(rows.length)}` : found;
}

export function TableTools() {
  const page = usePreview((state) => (state.fault ? undefined : state.page));
  const progress = usePreview((state) => state.progress);
  const search = useView((state) => state.search);
  const inView = useView((state) => state.inView);
  return (
    <>
      <span className="grow clip muted status" role="status">
        {progress?.title ? progressWords(progress) : page && statusOf(page)}
      </span>
      <label className="switch" title="Only the rows that the map shows">
        <input
          type="checkbox"
          checked={inView}
          onChange={(event) => useView.setState({ inView: event.target.checked })}
        />
        In view
      </label>
      <TextInput
        live
        label="Search the rows"
        hint="Search"
        value={search}
        onCommit={(text) => useView.setState({ search: text })}
      />
      <IconButton icon={Download} label="Export as CSV" disabled={!page} onClick={exportCsv} />
    </>
  );
}

interface Offer {
  anchor: HTMLElement;
  column: Column;
  cell: Cell;
}

function CellMenu({ anchor, column, cell, onClose }: Offer & { onClose: () => void }) {
  const shown = cell ?? "empty";
  const tests: [Test, string][] = [
    ["=", `Keep where ${column.name} is ${shown}`],
    ["IS DISTINCT FROM", `Drop where ${column.name} is ${shown}`],
  ];
  if (cell !== null && isNumberType(column.type))
    tests.push(
      [">=", `Keep where ${column.name} ≥ ${cell}`],
      ["<=", `Keep where ${column.name} ≤ ${cell}`],
    );
  const choose = (action: () => void) => () => {
    onClose();
    action();
  };
  return (
    <Popover anchor={anchor} label="This value" onClose={onClose}>
      <div className="menu">
        {(canFilter(column) ? tests : []).map(([test, words]) => (
          <button key={test} type="button" onClick={choose(() => filterBy(column, cell, test))}>
            {test.startsWith("IS") ? <FunnelX /> : <Funnel />} <span className="clip">{words}</span>
          </button>
        ))}
        <button type="button" onClick={choose(() => navigator.clipboard.writeText(cell ?? ""))}>
          <Copy /> Copy the value
        </button>
      </div>
    </Popover>
  );
}

function Rows({ page }: { page: Page }) {
  const request = usePreview((state) => state.request);
  const stale = usePreview((state) => state.stale);
  const { hovered, chosen } = usePointer();
  const [offer, setOffer] = useState<Offer>();
  const profile = useAnswer(
    stale ? undefined : page.key,
    (signal) => job("profile", { ...request }, { signal, channel: "profile", background: true }),
    300,
  );
  const positionOf = (id?: number) =>
    id !== undefined && page.ids.includes(id) ? page.ids.indexOf(id) : undefined;
  const isStep = page.part.startsWith("step");
  return (
    <>
      <DataGrid
        key={page.part}
        grid={page}
        label="Rows"
        ids={page.ids}
        hovered={positionOf(hovered)}
        chosen={positionOf(chosen)}
        isNew={({ origin }) => isStep && origin === page.part}
        header={(column) => (
          <ColumnHeader column={column} profile={profile.stale ? undefined : profile.data} />
        )}
        onHover={(position) => usePointer.setState({ hovered: page.ids[position ?? -1] })}
        onChoose={(position) => usePointer.setState({ chosen: page.ids[position], by: "table" })}
        onCell={(position, index, anchor) => {
          const column = page.columns[index];
          if (column && column.type !== "GEOMETRY")
            setOffer({ anchor, column, cell: page.rows[position]?.[index] ?? null });
        }}
      />
      {page.rows.length === 0 && (
        <p className="no-rows muted">
          {page.total ? "No row fits the search or the view." : "No rows come out here."}
        </p>
      )}
      {offer && (
        <CellMenu {...offer} onClose={() => setOffer((now) => (now === offer ? undefined : now))} />
      )}
    </>
  );
}

export function Table() {
  const page = usePreview((state) => state.page);
  const fault = usePreview((state) => state.fault);
  const stale = usePreview((state) => state.stale);
  const failed = usePreview((state) => state.request?.input);
  const pipeline = usePipeline();
  const part = partOf(pipeline, useNode());
  if (!pipeline.base) return <Empty icon={Rows3} title="The rows of the selected node show here" />;
  if (fault)
    return (
      <Empty icon={CircleAlert} title="There are no rows to show yet">
        <p>{sentence(fault.message)}</p>
      </Empty>
    );
  return (
    <div className="rows" aria-busy={stale} data-stale={stale || undefined} data-part={page?.part}>
      {page && !stale && page.part !== part && (
        <p className="banner warning">
          {failed ? "This fails on the data." : "This is skipped until it is finished or mended."}{" "}
          These are the rows that reach it.
        </p>
      )}
      {page ? <Rows page={page} /> : <span className="spinner" />}
    </div>
  );
}
