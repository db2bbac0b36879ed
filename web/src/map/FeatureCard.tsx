import { job } from "../api/client.ts";
import type { Role } from "../api/types.ts";
import { useAnswer } from "../api/useAnswer.ts";
import { nodesOf } from "../model/pipeline.ts";
import { useNode, usePipeline } from "../model/selection.ts";
import { usePreview } from "../preview/store.ts";

/** The values of one feature, for the popup. */
export function FeatureCard({ role, id }: { role: Role; id: number }) {
  const request = usePreview((state) => state.request);
  const { index } = useNode();
  const rejects = nodesOf(usePipeline(), "rejects").find((node) => node.index === index);
  const part = role === "rejects" && { part: rejects?.id };
  const { data } = useAnswer(`${role} ${id}`, (signal) =>
    job("rows", { ...request, ...part, offset: id, limit: 1 }, { signal }),
  );
  return (
    <dl className="feature scroll">
      {data?.columns.map(({ name }, column) => (
        <div key={name}>
          <dt className="clip">{name}</dt>
          <dd>{data.rows[0]?.[column] ?? <span className="null">NULL</span>}</dd>
        </div>
      ))}
    </dl>
  );
}
