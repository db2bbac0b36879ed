// Keeps the check, the rows and the counts in step with the text and the selection.
import { faultOf, get, job } from "../api/client.ts";
import type { Count, Progress } from "../api/types.ts";
import { configRequest, useDocument } from "../document/store.ts";
import { currentNode, currentPipeline, partOf, useSelection } from "../model/selection.ts";
import { notify } from "../ui/notices.tsx";
import { NO_PREVIEW, usePointer, usePreview, useView } from "./store.ts";

const TYPING_MILLISECONDS = 250;
const PROGRESS_MILLISECONDS = 250;

export const pipelineRequest = () => ({ ...configRequest(), pipeline: currentPipeline().index });

export function viewRequest(): object {
  const { search, sort, descending, inView, bbox } = useView.getState();
  return { search, sort, descending, bbox: inView ? bbox : undefined };
}

async function check(signal: AbortSignal): Promise<void> {
  const request = pipelineRequest();
  const { parts, ...faults } = await job("check", request, { signal, channel: "check" });
  const { text } = request;
  // While the text is not YAML, the forms keep the columns that they had.
  const planned = Object.keys(parts).length > 0 && { parts };
  usePreview.setState({ checked: text, findings: { text, ...faults }, ...planned });
}

function withCounts(fresh: Record<string, Count>) {
  return { counts: { ...usePreview.getState().counts, ...fresh }, counted: Object.keys(fresh) };
}

/** The rows of the part, or if it fails on them, those that reach it. */
async function firstPage(wanted: { part: string }, signal: AbortSignal) {
  const read = async (request: { part: string; input?: boolean }) => ({
    request,
    page: await job("rows", { ...request, ...viewRequest() }, { signal, channel: "rows" }),
  });
  return read(wanted).catch((error) => {
    signal.throwIfAborted();
    return read({ ...wanted, input: true }).catch(() => Promise.reject(error));
  });
}

async function readRows(wanted: { part: string }, signal: AbortSignal): Promise<void> {
  let waiting = true;
  const watch = setInterval(async () => {
    const progress = await get<Progress>("progress").catch(() => undefined);
    if (waiting && !signal.aborted) usePreview.setState({ progress });
  }, PROGRESS_MILLISECONDS);
  try {
    const { request, page } = await firstPage(wanted, signal);
    if (page.key !== usePreview.getState().page?.key) usePointer.setState({}, true);
    usePreview.setState({
      page,
      request,
      fault: undefined,
      stale: false,
      ...withCounts(page.counts),
    });
  } catch (error) {
    signal.throwIfAborted();
    usePreview.setState({ fault: faultOf(error), stale: false });
  } finally {
    waiting = false;
    clearInterval(watch);
    usePreview.setState({ progress: undefined });
  }
}

async function preview(signal: AbortSignal): Promise<void> {
  const request = pipelineRequest();
  await readRows({ ...request, part: partOf(currentPipeline(), currentNode()) }, signal);
  const options = { signal, channel: "counts", background: true };
  const { counts, errors } = await job("counts", request, options);
  const failures = { text: request.text, errors, warnings: [] };
  usePreview.setState({ counts, counted: Object.keys(counts), failures });
}

/** Starts `work` anew, and calls off the one before, whenever it is given another key. */
function restarter(work: (signal: AbortSignal) => Promise<void>, onStart?: () => void) {
  let latest = { key: "", controller: new AbortController(), timer: 0 };
  return (key: string, delay: number) => {
    if (key === latest.key) return;
    latest.controller.abort();
    clearTimeout(latest.timer);
    const controller = new AbortController();
    const { signal } = controller;
    const start = () => work(signal).catch((error) => signal.aborted || notify(error));
    latest = { key, controller, timer: key ? window.setTimeout(start, delay) : 0 };
    onStart?.();
  };
}

const recheck = restarter(check);
const repreview = restarter(preview, () => usePreview.setState({ stale: true }));
let round = 0;
let shown = { pipeline: "", part: "", config: "" };

function update(): void {
  const { path, typing } = useDocument.getState();
  const now = {
    pipeline: `${path} ${currentPipeline().index}`,
    part: partOf(currentPipeline(), currentNode()),
    config: JSON.stringify([round, pipelineRequest()]),
  };
  const before = shown;
  shown = now;
  if (now.pipeline !== before.pipeline) {
    const samePath = before.pipeline.startsWith(`${path} `);
    const findings = samePath ? usePreview.getState().findings : undefined;
    usePreview.setState({ ...NO_PREVIEW, findings }, true);
  } else if (now.config !== before.config) usePreview.setState({ counted: [] });
  if (now.pipeline !== before.pipeline || now.part !== before.part)
    useView.setState({ search: "", sort: undefined });
  const delay = typing && now.config !== before.config ? TYPING_MILLISECONDS : 0;
  repreview(path ? now.config + now.part + JSON.stringify(viewRequest()) : "", delay);
  recheck(path ? now.config : "", delay);
}

/** Asks again, since the data may have changed. What has not is not computed again. */
export function refresh(): void {
  round++;
  update();
}

export function followEdits(): void {
  useDocument.subscribe(update);
  useSelection.subscribe(update);
  useView.subscribe(update);
  addEventListener("focus", refresh);
}
