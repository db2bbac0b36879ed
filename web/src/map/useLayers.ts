import { useRef } from "react";
import { job } from "../api/client.ts";
import type { MapLayer, Role } from "../api/types.ts";
import { useAnswer } from "../api/useAnswer.ts";
import { usePreview, useView } from "../preview/store.ts";

export type Layers = Partial<Record<Role, MapLayer>>;

const NONE: Layers = {};

/** The shapes around the previewed part. Those that the page has already are not sent again. */
export function useLayers(colour: string): { layers: Layers; stale: boolean } {
  const request = usePreview((state) => state.request);
  const page = usePreview((state) => (state.fault ? undefined : state.page));
  const latest = useRef(NONE);
  const view = useView((state) => state.bbox);
  const byView = Object.values(latest.current).some((layer) => layer.by_view);
  const bbox = byView ? view : undefined;
  const { data, stale } = useAnswer(
    page && `${page.key} ${request?.part} ${colour} ${bbox}`,
    async (signal) => {
      const before = latest.current;
      const have = Object.fromEntries(Object.entries(before).map(([role, { key }]) => [role, key]));
      const answer = await job(
        "map",
        { ...request, colour, bbox, have },
        { signal, channel: "map" },
      );
      const layers: Layers = Object.fromEntries(
        Object.entries(answer.layers).map(([role, layer]) => [
          role,
          "features" in layer ? layer : before[role as Role],
        ]),
      );
      latest.current = layers;
      return layers;
    },
  );
  return { layers: (page && data) ?? NONE, stale: !!page && stale };
}
