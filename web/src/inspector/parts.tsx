// What the forms of all nodes share.
import type { Option } from "../api/types.ts";
import { slotAt } from "../forms/slot.ts";
import type { FlowNode, Pipeline } from "../model/pipeline.ts";
import { ProblemNotes } from "../problems/ProblemNote.tsx";
import { useProblems } from "../problems/problems.ts";
import { type Dict, type Path, startsWith } from "../yaml/tree.ts";

export interface FormProps {
  node: FlowNode;
  pipeline: Pipeline;
}

export const slotOf = ({ path, value }: FlowNode | Pipeline) => slotAt(path, value);

export const anyUsed = (options: Option[], value: Dict) =>
  options.some(({ name }) => value[name] !== undefined);

export const pathsOf = (path: Path, options: Option[]) =>
  options.map(({ name }) => [...path, name]);

/** The node's problems that none of the fields at `shown` will show. */
export function OtherProblems({ node, pipeline, shown }: FormProps & { shown: Path[] }) {
  const problems = useProblems().filter(
    ({ path, node: id, pipeline: index }) =>
      id === node.id && index === pipeline.index && !shown.some((field) => startsWith(path, field)),
  );
  return <ProblemNotes problems={problems} />;
}
