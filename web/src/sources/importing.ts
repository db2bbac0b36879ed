// From files and addresses to the sources of a pipeline.
import { create } from "zustand";
import { ApiError, address, get, job, send } from "../api/client.ts";
import type { DataLayer, FileEntry } from "../api/types.ts";
import { createConfig } from "../document/files.ts";
import { useDocument } from "../document/store.ts";
import { addSource } from "../model/actions.ts";
import { formatOfPath } from "../model/project.ts";
import { notify, showBusy } from "../ui/notices.tsx";
import { fileName, freeName, stem } from "../ui/words.ts";
import { datasetsOf, type Upload } from "./dropped.ts";

/** `layers` are those of data with several, for the user to choose from. */
export const useSourceDialog = create<{ open: boolean; layers?: DataLayer[] }>(() => ({
  open: false,
}));

export const openSourceDialog = () => useSourceDialog.setState({ open: true }, true);
export const closeSourceDialog = () => useSourceDialog.setState({ open: false }, true);

export async function listFiles(): Promise<FileEntry[]> {
  return (await get<{ files: FileEntry[] }>("files")).files.sort((a, b) =>
    a.path.localeCompare(b.path),
  );
}

/** The first source of all makes a config for itself. */
export async function takeLayer({ source }: Pick<DataLayer, "source">): Promise<void> {
  if (!useDocument.getState().path) await createConfig(source.id ?? "untitled");
  const isText = formatOfPath(source.uri ?? "")?.name === "csv";
  addSource({ ...source, ...(isText && { types: "auto" }) });
}

/** Data that cannot be read as it is becomes a source all the same: its form is where to mend it. */
export async function addData(uris: string[], format?: string): Promise<void> {
  closeSourceDialog();
  const choices: DataLayer[] = [];
  for (const uri of uris) {
    showBusy(`Reading ${fileName(uri)}…`);
    const found = await job("inspect", { uri, format }).catch(() => undefined);
    const id =
      stem(uri)
        .toLowerCase()
        .replace(/[^\p{L}\d]+/gu, "_") || "data";
    const layers = found?.layers.length
      ? found.layers
      : [{ name: null, source: { id, uri, ...(format && { format }) } }];
    // A file's only layer is the one that is read by default.
    const { layer: _, ...plain } = layers[0]?.source ?? {};
    if (layers.length > 1) choices.push(...layers);
    else if (layers[0])
      await takeLayer(formatOfPath(uri) ? { source: plain } : layers[0]).catch(notify);
  }
  showBusy();
  if (choices.length > 0) useSourceDialog.setState({ open: true, layers: choices });
}

/** Nothing in the project is overwritten: files whose names are taken get a folder of their own. */
async function copyIn(uploads: Upload[]): Promise<string> {
  const existing = (await listFiles()).map(({ path }) => path);
  const names = uploads.map(({ path }) => `data/${path.replace(/(\.gdb)\/.*/i, "$1")}`);
  const folders = existing.map((path) => path.split("/")[1] ?? "");
  const clashes = names.some((name) => existing.includes(name));
  const folder = clashes ? `data/${freeName(stem(uploads[0]?.path ?? ""), folders)}` : "data";
  for (const { path, file } of uploads) {
    showBusy(`Copying ${fileName(path)} into the project…`);
    await send("PUT", address("file", { path: `${folder}/${path}` }), file);
  }
  return folder;
}

export async function importFiles(uploads: Upload[]): Promise<void> {
  const datasets = datasetsOf(uploads.map(({ path }) => path));
  try {
    if (datasets.length === 0 && uploads.length > 0)
      throw new ApiError(
        { message: "these are only side files", hint: "drop them together with their .shp file" },
        0,
      );
    closeSourceDialog();
    const configs = uploads.filter(({ path }) => /\.ya?ml$/i.test(path));
    for (const { path, file } of configs) await createConfig(stem(path), await file.text());
    const folder = await copyIn(uploads.filter((upload) => !configs.includes(upload)));
    const data = datasets.filter((path) => !configs.some((config) => config.path === path));
    const known = data.filter((path) => formatOfPath(path) || /\.zip$/i.test(path));
    await addData((known.length > 0 ? known : data).map((path) => `${folder}/${path}`));
  } catch (error) {
    showBusy();
    notify(error);
  }
}
