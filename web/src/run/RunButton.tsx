import { Play, Square } from "lucide-react";
import { flushPending, useDocument } from "../document/store.ts";
import { usePreview } from "../preview/store.ts";
import { showProblem } from "../problems/ProblemsMenu.tsx";
import { blocks, useProblems } from "../problems/problems.ts";
import { cancelRun, startRun, useRun } from "./store.ts";

export function RunButton() {
  const running = useRun((state) => state.running);
  const blocker = useProblems().find(blocks);
  const run = () => {
    flushPending();
    // A problem of an earlier text may be mended by now, and the run checks for itself.
    const known = usePreview.getState().checked === useDocument.getState().text;
    if (blocker && known) showProblem(blocker);
    else void startRun();
  };
  if (running)
    return (
      <button type="button" className="button run" onClick={cancelRun}>
        <Square /> Cancel
      </button>
    );
  return (
    <button
      type="button"
      id="run"
      className="button primary run"
      aria-disabled={!!blocker}
      title={blocker ? "Show what stands in the way of a run" : "Save and run (Ctrl+Enter)"}
      onClick={run}
    >
      <Play /> Run
    </button>
  );
}
