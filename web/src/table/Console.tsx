import { useState } from "react";
import { job } from "../api/client.ts";
import { useAnswer } from "../api/useAnswer.ts";
import { usePreview } from "../preview/store.ts";
import { SqlInput } from "../sql/SqlInput.tsx";
import { count, sentence } from "../ui/words.ts";
import { DataGrid } from "./DataGrid.tsx";

let latest = "SELECT count(*) FROM input";

/** A query over all the rows of the selected node. It changes nothing in the config. */
export function Console() {
  const [sql, setSql] = useState(latest);
  const page = usePreview((state) => state.page);
  const request = usePreview((state) => state.request);
  const { data, fault, stale } = useAnswer(page && `${page.key} ${sql}`, (signal) =>
    job("query", { ...request, sql }, { signal, channel: "console" }),
  );
  const commit = (text: string) => {
    latest = text;
    setSql(text);
  };
  return (
    <>
      <div className="console">
        <SqlInput label="Query" value={sql} columns={page?.columns ?? []} onCommit={commit} />
        {fault ? (
          <p className="note error">
            {sentence([fault.message, fault.hint].filter(Boolean).join(": "))}
          </p>
        ) : (
          <p className="help">
            <code>input</code> is the rows of the selected node.{" "}
            {data && `${data.more ? "The first " : ""}${count(data.rows.length, "row")}.`}
          </p>
        )}
      </div>
      <div className="rows" data-stale={stale || undefined}>
        {data && <DataGrid grid={data} label="Result" />}
      </div>
    </>
  );
}
