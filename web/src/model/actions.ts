// The changes to a pipeline's structure.
import type { StepType } from "../api/types.ts";
import { edit, useDocument } from "../document/store.ts";
import { scopeAt } from "../forms/scope.ts";
import { usePreview } from "../preview/store.ts";
import { freeName } from "../ui/words.ts";
import { gatherIn, insertIn, moveIn, removeIn, setIn } from "../yaml/edit.ts";
import type { Fields } from "../yaml/render.ts";
import { asText, type Path } from "../yaml/tree.ts";
import { type FlowNode, nodesOf, pipelinesOf, valuesOfKind } from "./pipeline.ts";
import { section } from "./project.ts";
import { currentNode, currentPipeline, select, useSelection } from "./selection.ts";

const allPipelines = () => pipelinesOf(useDocument.getState().tree);

export function freeTableId(wanted: string): string {
  const ids = currentPipeline().nodes.flatMap((node) =>
    node.kind === "step" ? valuesOfKind(node, "id") : [asText(node.value.id)],
  );
  return freeName(wanted, ids);
}

export function freeLayerName(wanted: string): string {
  const names = allPipelines().flatMap((pipeline) => [
    ...nodesOf(pipeline, "layer").map(({ value }) => asText(value.layer) || pipeline.name),
    ...nodesOf(pipeline, "rejects").map(({ title }) => title),
  ]);
  return freeName(wanted, names);
}

/** What can be filled in because there is no other choice, or any will do. */
function obviousSettings(type: StepType, index: number): Fields {
  const pipeline = currentPipeline();
  const { tables } = scopeAt(pipeline, index, usePreview.getState().parts);
  const others = tables.filter(
    ({ id, spatial }) => id !== pipeline.base?.title && (spatial || !type.needs_geometry),
  );
  const settings: Fields = {};
  for (const { name, kind, required } of type.options) {
    if (required && kind === "source" && others.length === 1) settings[name] = others[0]?.id;
    if (required && kind === "id") settings[name] = freeTableId("copy");
  }
  return settings;
}

export function addStep(type: StepType, index: number, settings: Fields = {}): void {
  const step = { type: type.name, ...obviousSettings(type, index), ...settings };
  edit((text) => insertIn(text, [...currentPipeline().path, "steps"], index, step));
  select(`step:${index + 1}`);
}

export function moveStep(from: number, to: number): void {
  const pipeline = currentPipeline();
  if (from === to || !nodesOf(pipeline, "step")[to]) return;
  edit((text) => moveIn(text, [...pipeline.path, "steps"], from, to));
  select(`step:${to + 1}`);
}

/** Where a step goes that is to follow the selection. */
export function placeAfterSelection(): { index: number; branch?: string } {
  const node = currentNode();
  if (node.kind === "step")
    return { index: node.index + 1, branch: asText(node.value.branch) || undefined };
  return { index: node === currentPipeline().base ? 0 : nodesOf(currentPipeline(), "step").length };
}

export function addSource(source: Fields, key = "sources"): void {
  const id = freeTableId(String(source.id));
  edit((text) => insertIn(text, [...currentPipeline().path, key], Infinity, { ...source, id }));
  select(`source:${id}`);
}

/** Renames a source or snapshot, and all that refers to it. */
export function renameTable(path: Path, before: string, after: string): void {
  const pipeline = currentPipeline();
  const keysOf = ({ kind, type }: FlowNode) => [
    ...({ settings: ["base"], derived: ["from"], step: ["branch"], layer: ["branch"] }[
      kind as string
    ] ?? []),
    ...(type?.options.filter((option) => option.kind === "source").map(({ name }) => name) ?? []),
  ];
  const uses = pipeline.nodes.flatMap((node) =>
    keysOf(node)
      .filter((key) => node.value[key] === before)
      .map((key) => [...node.path, key]),
  );
  const selected = currentNode().id === `source:${before}`;
  edit((text) => [path, ...uses].reduce((result, at) => setIn(result, at, after), text));
  if (selected) select(`source:${after}`);
}

/** Moves the keys of a layer in short form into a list, where it can have all the others. */
export function listLayer(text: string, layer: FlowNode, extra: Fields = {}): string {
  const own = { ...layer.value, layer: asText(layer.value.layer) || currentPipeline().name };
  const listed = setIn(text, [...layer.path, "layers"], [{ ...own, ...extra }]);
  return Object.keys(own).reduce((rest, key) => removeIn(rest, [...layer.path, key]), listed);
}

export function addLayer(): void {
  const pipeline = currentPipeline();
  const layers = nodesOf(pipeline, "layer");
  const first = layers[0] as FlowNode;
  const list = first.short ? [...first.path, "layers"] : first.path.slice(0, -1);
  const layer = freeLayerName(pipeline.name);
  edit((text) => insertIn(first.short ? listLayer(text, first) : text, list, Infinity, { layer }));
  select(`layer:${layers.length + 1}`);
}

export function canRemove(node: FlowNode): boolean {
  return node.kind !== "settings" && node.kind !== "mapping" && !node.short;
}

export function removeNode(node: FlowNode): void {
  if (!canRemove(node)) return;
  const { path, value } = currentPipeline();
  const wasBase = node.kind === "source" && value.base === node.value.id;
  edit((text) => removeIn(wasBase ? removeIn(text, [...path, "base"]) : text, node.path));
  const step = node.kind === "rejects" ? node.index + 1 : node.index;
  select(node.kind === "layer" ? "layer:1" : node.kind.match(/step|rejects/) ? `step:${step}` : "");
}

export function addPipeline(): void {
  const pipelines = allPipelines();
  const name = freeName(
    "pipeline",
    pipelines.map((pipeline) => pipeline.name),
  );
  const keys = [
    ...section("pipeline")
      .slice(2)
      .map((option) => option.name),
    "layer",
    "crs",
    "filter",
  ];
  edit((text) => {
    const single = pipelines[0].path.length === 0;
    const listed = single ? gatherIn(text, keys, "pipelines", { name: pipelines[0].name }) : text;
    return insertIn(listed, ["pipelines"], Infinity, { name });
  });
  select("", pipelines.length);
}

export function removePipeline(): void {
  const { path, index } = currentPipeline();
  edit((text) => removeIn(text, path));
  select("", Math.max(0, index - 1));
}

export function openGallery(place = placeAfterSelection()): void {
  useSelection.setState({ inserting: place });
}
