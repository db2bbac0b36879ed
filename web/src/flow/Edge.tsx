import { Plus } from "lucide-react";
import { moveStep, openGallery } from "../model/actions.ts";
import {
  type FlowNode,
  nodesOf,
  type Pipeline,
  tableNode,
  valuesOfKind,
} from "../model/pipeline.ts";
import { useItemDrop } from "../ui/dragging.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { asText } from "../yaml/tree.ts";
import { NodeButton } from "./NodeButton.tsx";
import { RowCount } from "./RowCount.tsx";

/** The tables that a step reads, each after those that it is derived from. */
export function feedersOf(pipeline: Pipeline, step?: FlowNode): FlowNode[] {
  const feeders: FlowNode[] = [];
  for (const id of step ? valuesOfKind(step, "source") : []) {
    let table = tableNode(pipeline, id);
    while (table && !feeders.includes(table)) {
      feeders.unshift(table);
      table = table.kind === "derived" ? tableNode(pipeline, table.value.from) : undefined;
    }
  }
  return feeders;
}

interface Props {
  pipeline: Pipeline;
  from: FlowNode;
  /** The step that follows, if one does. */
  to?: FlowNode;
}

/** The stretch below a node: its count, its rejects, and the sources of the next step. */
export function Edge({ pipeline, from, to }: Props) {
  const isStep = from.kind === "step";
  const index = isStep ? from.index + 1 : 0;
  const branch = (isStep && asText(from.value.branch)) || undefined;
  const rejects = nodesOf(pipeline, "rejects").filter(
    (node) => isStep && node.index === from.index,
  );
  const drop = useItemDrop("step", (moved) => moveStep(moved, moved < index ? index - 1 : index));
  return (
    <div className={`edge ${branch ? "branched" : ""}`} {...drop}>
      <IconButton
        icon={Plus}
        className="insert"
        label={`Add a step after ${from.title}`}
        onClick={() => openGallery({ index, branch })}
      />
      <RowCount part={from.id} onEdge />
      <div className="sides">
        <div className="leaving">
          {rejects.map((node) => (
            <NodeButton key={node.id} node={node} small />
          ))}
        </div>
        <div className="entering">
          {feedersOf(pipeline, to).map((node) => (
            <NodeButton key={node.id} node={node} small />
          ))}
        </div>
      </div>
    </div>
  );
}
