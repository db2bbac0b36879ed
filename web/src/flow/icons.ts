import {
  Box,
  Columns3,
  Database,
  FileOutput,
  FileX2,
  Funnel,
  GitBranch,
  Link2,
  ListChecks,
  type LucideIcon,
  Rows3,
  Settings2,
  Shapes,
  SquareFunction,
} from "lucide-react";
import { type FlowNode, isSideLayer, type NodeKind } from "../model/pipeline.ts";

const OF_KIND: Record<NodeKind, LucideIcon> = {
  settings: Settings2,
  source: Database,
  derived: Funnel,
  step: Box,
  rejects: FileX2,
  mapping: Columns3,
  layer: FileOutput,
};

const OF_GROUP: Record<string, LucideIcon> = {
  Joins: Link2,
  Geometry: Shapes,
  Rows: Rows3,
  Attributes: SquareFunction,
  Quality: ListChecks,
};

export const iconOfGroup = (group = "") => OF_GROUP[group] ?? Box;

export function iconOf(node: FlowNode): LucideIcon {
  const { kind, type } = node;
  if (isSideLayer(node)) return OF_KIND.layer;
  if (type?.options.some((option) => option.kind === "id")) return GitBranch;
  return type ? iconOfGroup(type.group) : OF_KIND[kind];
}
