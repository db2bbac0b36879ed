import { History as HistoryIcon } from "lucide-react";
import { useState } from "react";
import { get } from "../api/client.ts";
import type { Report } from "../api/types.ts";
import { useAnswer } from "../api/useAnswer.ts";
import { useDocument } from "../document/store.ts";
import { Empty } from "../ui/Empty.tsx";
import { ago, count } from "../ui/words.ts";
import { Outcome, Verdict } from "./Outcome.tsx";
import { useRun } from "./store.ts";

function PastRun({ report, latest }: { report: Report; latest: boolean }) {
  const [open, setOpen] = useState(false);
  const started = new Date(report.started_at);
  const warnings = report.warnings?.length;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="line">
        <Verdict report={report} />
        <span className="grow missed">{warnings ? count(warnings, "warning") : ""}</span>
        <span className="tag">{report.trigger === "cli" ? "command line" : report.trigger}</span>
        <time className="muted" title={started.toLocaleString()}>
          {ago(started.getTime())}
        </time>
      </summary>
      {open && (
        <div className="log">
          <Outcome report={report} latest={latest} />
          <pre>{report.log.join("\n")}</pre>
        </div>
      )}
    </details>
  );
}

export function History() {
  const path = useDocument((state) => state.path) ?? "";
  const running = useRun((state) => state.running);
  const { data } = useAnswer(`${path} ${running}`, () =>
    get<{ runs: Report[] }>("history", { path }),
  );
  if (data?.runs.length === 0)
    return (
      <Empty icon={HistoryIcon} title="No runs yet">
        <p>Runs from here and from the command line are listed.</p>
      </Empty>
    );
  const latest = data?.runs.find(({ ok }) => ok);
  return (
    <div className="history scroll">
      {data?.runs.map((report) => (
        <PastRun key={report.id} report={report} latest={report === latest} />
      ))}
    </div>
  );
}
