// What the values in a node's form may refer to.
import { createContext } from "react";
import type { Column, Option, PartPlan } from "../api/types.ts";
import {
  type FlowNode,
  nodesOf,
  type Pipeline,
  tableNode,
  valuesOfKind,
} from "../model/pipeline.ts";
import { partOf } from "../model/selection.ts";

export interface Scope {
  columns: Column[];
  sourceColumns: Column[];
  tables: { id: string; spatial: boolean; snapshot: boolean }[];
  /** The values of the node's own keys. */
  settings: FlowNode["value"];
}

type Parts = Record<string, PartPlan>;

const NOTHING: Scope = { columns: [], sourceColumns: [], tables: [], settings: {} };

export const ScopeContext = createContext(NOTHING);

/** For a step at that position. */
export function scopeAt(pipeline: Pipeline, index: number, parts: Parts): Scope {
  const tables = nodesOf(pipeline, "source", "derived", "step").flatMap((node) => {
    const snapshot = node.kind === "step";
    const ids = !snapshot ? [node.title] : node.index < index ? valuesOfKind(node, "id") : [];
    const spatial = parts[node.id]?.columns?.some(({ type }) => type === "GEOMETRY") ?? true;
    return ids.map((id) => ({ id, spatial, snapshot }));
  });
  return { ...NOTHING, tables };
}

export function scopeOf(pipeline: Pipeline, node: FlowNode | undefined, parts: Parts): Scope {
  if (!node) return scopeAt(pipeline, 0, parts);
  const position = node.kind === "step" ? node.index : node.kind === "derived" ? 0 : Infinity;
  const plan = parts[partOf(pipeline, node)];
  const source = tableNode(pipeline, valuesOfKind(node, "source")[0]);
  return {
    columns: plan?.input ?? plan?.columns ?? [],
    sourceColumns: (source && parts[source.id]?.columns) ?? [],
    tables: scopeAt(pipeline, position, parts).tables.filter(
      ({ id }) => `source:${id}` !== node.id,
    ),
    settings: node.value,
  };
}

/** The columns that hold values to copy: not the shapes, and not a reader's row numbers. */
export const plainColumns = (columns: Column[]) =>
  columns.filter(({ type, row_id }) => type !== "GEOMETRY" && !row_id);

export function columnsFor({ kind }: Option, scope: Scope): Column[] | undefined {
  if (kind === "column") return scope.columns;
  return kind === "source column" ? scope.sourceColumns : undefined;
}

/** All the values that the option can take, if they can be listed. */
export function choicesFor(option: Option, scope: Scope): string[] | undefined {
  const { kind } = option;
  if (kind !== "source" && kind !== "branch")
    return option.choices ?? columnsFor(option, scope)?.map(({ name }) => name);
  return scope.tables.filter(({ snapshot }) => snapshot || kind === "source").map(({ id }) => id);
}
