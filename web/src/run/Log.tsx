import { Ban, Play } from "lucide-react";
import { useDocument } from "../document/store.ts";
import { progressWords } from "../table/Table.tsx";
import { Empty } from "../ui/Empty.tsx";
import { sentence } from "../ui/words.ts";
import { Outcome, Verdict } from "./Outcome.tsx";
import { useRun } from "./store.ts";

export function Log() {
  const { running, path, progress, log = [], report, cancelled, failure } = useRun();
  const open = useDocument((state) => state.path);
  if (path !== open && !running)
    return (
      <Empty icon={Play} title="Nothing has been run yet">
        <p>
          <kbd>Ctrl</kbd> <kbd>Enter</kbd> saves the config and runs it on all the data.
        </p>
      </Empty>
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div className="log scroll" tabIndex={0}>
      <div className="line" role="status">
        {running && <progress aria-label="Progress" value={progress?.fraction ?? undefined} />}
        {running && (progress?.title ? sentence(progressWords(progress)) : "Starting…")}
        {cancelled && (
          <>
            <Ban className="muted" /> <strong>Cancelled; the output is as it was</strong>
          </>
        )}
        {report && !cancelled && <Verdict report={report} />}
      </div>
      {failure && <p className="note error">{sentence(failure)}</p>}
      {report && !cancelled && <Outcome report={report} latest />}
      <pre>{log.join("\n")}</pre>
    </div>
  );
}
