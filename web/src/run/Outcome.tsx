import { CircleAlert, CircleCheck, Download, TriangleAlert } from "lucide-react";
import { address } from "../api/client.ts";
import type { Fault, Report } from "../api/types.ts";
import { count, fileName, number, sentence } from "../ui/words.ts";
import "./run.css";

function Faults({ faults = [], severity }: { faults?: Fault[]; severity: "error" | "warning" }) {
  const Icon = severity === "error" ? CircleAlert : TriangleAlert;
  return faults.map(({ message, subject, hint }) => (
    <div key={`${subject} ${message}`} className={`note ${severity}`}>
      <Icon className={`mark ${severity}`} />
      <div>
        <p>{sentence(message)}</p>
        <p className="hint">
          {[subject && `In ${subject}.`, hint && sentence(hint)].filter(Boolean).join(" ")}
        </p>
      </div>
    </div>
  ));
}

const isFile = (path: string) => !/:\/\/|\.gdb$/i.test(path);

export function Verdict({ report }: { report: Report }) {
  const Icon = report.ok ? CircleCheck : CircleAlert;
  return (
    <>
      <Icon className={`mark ${report.ok ? "good" : "error"}`} />
      <strong>
        {report.ok
          ? `Wrote ${count(report.layers.length, "layer")}`
          : "Failed; nothing was written"}
      </strong>
      <span className="muted">
        in {report.duration_s.toFixed(report.duration_s < 10 ? 2 : 0)} s
      </span>
    </>
  );
}

/** The layers, warnings and errors of a run. Only the latest run's files can still be fetched. */
export function Outcome({ report, latest }: { report: Report; latest?: boolean }) {
  return (
    <>
      <Faults faults={report.errors} severity="error" />
      {[...Map.groupBy(report.layers, ({ path }) => path)].map(([path, layers]) => (
        <div key={path} className="written">
          <div className="line">
            <code className="grow clip">{path}</code>
            {latest && isFile(path) && (
              <a
                className="button small"
                href={address("file", { path })}
                download={fileName(path)}
              >
                <Download /> Download
              </a>
            )}
          </div>
          <ul>
            {layers.map(({ layer, rows, kind }) => (
              <li key={layer} className={kind}>
                <span className="grow clip">{layer}</span> {number(rows)}
              </li>
            ))}
          </ul>
        </div>
      ))}
      <Faults faults={report.warnings} severity="warning" />
    </>
  );
}
