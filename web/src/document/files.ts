// Opening and saving, and keeping in step with the disk.
import { ApiError, address, get, send } from "../api/client.ts";
import type { ConfigFile, FileEntry } from "../api/types.ts";
import { project } from "../model/project.ts";
import { notify } from "../ui/notices.tsx";
import { recall, remember } from "../ui/remembered.ts";
import { freeName } from "../ui/words.ts";
import { renderBlock } from "../yaml/render.ts";
import { type Disk, endBurst, flushPending, resetDocument, setText, useDocument } from "./store.ts";

const WATCH_MILLISECONDS = 1500;
let saves = 0;

function diskOf({ text, version }: ConfigFile): Disk {
  const mark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const newline = /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
  return { text: text.slice(mark.length).replace(/\r\n?/g, "\n"), version, mark, newline };
}

const draftKey = (path: string) => `draft ${project.folder}/${path}`;

export async function openConfig(path: string): Promise<void> {
  flushPending();
  const disk = diskOf(await get<ConfigFile>("config", { path }));
  const draft = recall<{ text: string; disk: Disk } | undefined>(draftKey(path), undefined);
  if (!draft || draft.text === disk.text) resetDocument({ path, text: disk.text, disk });
  else {
    const conflict = draft.disk.version === disk.version ? undefined : disk;
    resetDocument({ path, ...draft, conflict, past: [draft.disk.text] });
  }
}

export function closeConfig(): void {
  flushPending();
  resetDocument();
}

export async function listConfigs(): Promise<FileEntry[]> {
  const { configs } = await get<{ configs: FileEntry[] }>("configs");
  return configs.sort((a, b) => b.modified - a.modified || a.path.localeCompare(b.path));
}

/** Writes a config under a name that is free, and opens it. */
export async function createConfig(wanted: string, text?: string): Promise<void> {
  for (const taken: string[] = []; ; ) {
    const name = freeName(wanted, taken);
    const path = `pipelines/${name}.yaml`;
    const start = `${renderBlock({ name, output: `output/${name}.gpkg` }, "")}\n`;
    try {
      await send("PUT", address("config"), { path, text: text ?? start });
      return await openConfig(path);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      taken.push(name);
    }
  }
}

async function lookAtDisk(): Promise<void> {
  const { path } = useDocument.getState();
  const savesBefore = saves;
  const file = path && (await get<ConfigFile>("config", { path }).catch(() => undefined));
  const { path: open, disk, text, conflict } = useDocument.getState();
  if (!file || open !== path || saves !== savesBefore || saves % 2) return;
  if (file.version === (conflict ?? disk)?.version) return;
  const fresh = diskOf(file);
  useDocument.setState({ conflict: fresh });
  if (text === disk?.text || text === fresh.text) settleConflict("disk");
}

/** Taking the disk's text can be undone. */
export function settleConflict(winner: "disk" | "mine"): void {
  const { conflict } = useDocument.getState();
  if (!conflict) return;
  useDocument.setState({ disk: conflict, conflict: undefined });
  if (winner === "disk") setText(conflict.text);
  else void save();
}

let saving = Promise.resolve(true);

async function write(): Promise<boolean> {
  const { path, text, disk } = useDocument.getState();
  if (!path || !disk) return false;
  const body = {
    path,
    text: disk.mark + text.replaceAll("\n", disk.newline),
    version: disk.version,
  };
  // The count is odd during a save, when what the disk holds says nothing.
  saves++;
  const file = await send<ConfigFile>("PUT", address("config"), body).catch((error) => {
    if (!(error instanceof ApiError && error.status === 409)) notify(error);
  });
  saves++;
  if (!file) await lookAtDisk();
  else if (useDocument.getState().path === path)
    useDocument.setState({ disk: diskOf(file), conflict: undefined });
  return !!file;
}

/** Whatever the text is, finished or not. Gives whether it was saved. */
export function save(): Promise<boolean> {
  flushPending();
  saving = saving.then(write);
  return saving;
}

/** Keeps unsaved text in the browser, and the open config in the address. */
export function watchDocument(): void {
  setInterval(() => !document.hidden && lookAtDisk(), WATCH_MILLISECONDS);
  addEventListener("pagehide", flushPending);
  addEventListener("focusout", endBurst);
  useDocument.subscribe(({ path, text, disk }, before) => {
    if (path) remember(draftKey(path), text === disk?.text ? undefined : { text, disk });
    if (path === before.path) return;
    history.replaceState(null, "", path ? `/?${new URLSearchParams({ config: path })}` : "/");
    document.title = path ? `${path} · ducksoup` : "ducksoup";
  });
}
