// What the user looks at.
import { create } from "zustand";
import { flushPending, useDocument } from "../document/store.ts";
import type { Tree } from "../yaml/tree.ts";
import { type FlowNode, nodesOf, type Pipeline, pipelinesOf } from "./pipeline.ts";

export const PANELS = ["Table", "Log", "History", "SQL"] as const;
export const EDITORS = ["Form", "YAML"] as const;

interface Selection {
  pipeline: number;
  /** A node's id. One that is not there stands for the base. */
  node: string;
  editor: (typeof EDITORS)[number];
  panel: (typeof PANELS)[number];
  /** Where the gallery, while it is open, will put its step. */
  inserting?: { index: number; branch?: string };
}

export const useSelection = create<Selection>(() => ({
  pipeline: 0,
  node: "",
  editor: "Form",
  panel: "Table",
}));

useDocument.subscribe(({ path }, before) => {
  if (path !== before.path) useSelection.setState({ pipeline: 0, node: "", panel: "Table" });
});

export function select(node: string, pipeline = useSelection.getState().pipeline): void {
  flushPending();
  const { panel, node: before } = useSelection.getState();
  const follows = node !== before && panel !== "SQL";
  useSelection.setState({ node, pipeline, panel: follows ? "Table" : panel });
}

function pipelineIn(tree: Tree, index: number): Pipeline {
  return pipelinesOf(tree)[index] ?? pipelinesOf(tree)[0];
}

function nodeIn(pipeline: Pipeline, id: string): FlowNode {
  const chosen = pipeline.nodes.find((node) => node.id === id);
  return chosen ?? pipeline.base ?? (pipeline.nodes[0] as FlowNode);
}

export const currentPipeline = () =>
  pipelineIn(useDocument.getState().tree, useSelection.getState().pipeline);
export const currentNode = () => nodeIn(currentPipeline(), useSelection.getState().node);

export function usePipeline(): Pipeline {
  const tree = useDocument((state) => state.tree);
  return pipelineIn(
    tree,
    useSelection((state) => state.pipeline),
  );
}

export function useNode(): FlowNode {
  return nodeIn(
    usePipeline(),
    useSelection((state) => state.node),
  );
}

/** The part whose rows stand for the node. */
export function partOf(pipeline: Pipeline, node: FlowNode): string {
  if (node.kind !== "mapping" && node.kind !== "settings") return node.id;
  const layers = nodesOf(pipeline, "layer");
  const mapped = layers.filter(({ value }) => !value.mapping?.length && !value.branch);
  return (mapped.find(({ value }) => !value.filter) ?? mapped[0])?.id ?? "layer:1";
}
