import { MapPinOff } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import type { Box } from "../api/types.ts";
import { useDocument } from "../document/store.ts";
import { useSelection } from "../model/selection.ts";
import { usePointer, usePreview, useView } from "../preview/store.ts";
import { useDark } from "../shell/theme.ts";
import { isNumberType } from "../sql/quote.ts";
import { Empty } from "../ui/Empty.tsx";
import { recall, remember } from "../ui/remembered.ts";
import type { Canvas, Listeners } from "./Canvas.ts";
import { colouringOf } from "./colouring.ts";
import { FeatureCard } from "./FeatureCard.tsx";
import { MapBar, MapFooter } from "./MapBar.tsx";
import { type Layers, useLayers } from "./useLayers.ts";
import "./map.css";

type Hit = Parameters<Listeners["onClick"]>[0];

const CROWD = 2000;

function extentOf({ output, rejects, input }: Layers): Box | undefined {
  const boxes = [output, rejects].flatMap((layer) => (layer?.extent ? [layer.extent] : []));
  const side = (index: number) =>
    (index < 2 ? Math.min : Math.max)(...boxes.map((box) => box[index] ?? 0));
  return boxes.length > 0 ? [side(0), side(1), side(2), side(3)] : input?.extent;
}

const meet = (a: Box, b: Box) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

function useCanvas(onClick: (hit: Hit) => void) {
  const container = useRef<HTMLDivElement>(null);
  const [canvas, setCanvas] = useState<Canvas | "failed">();
  useEffect(() => {
    const made = import("./Canvas.ts").then(async ({ Canvas }) => {
      if (!container.current) return undefined;
      const own = new Canvas(container.current, {
        onHover: (hovered) => usePointer.setState({ hovered }),
        onMove: (bbox) => useView.setState({ bbox }),
        onClick: (hit) => {
          usePointer.setState({ chosen: hit?.role === "output" ? hit.id : undefined, by: "map" });
          onClick(hit);
        },
      });
      await own.ready;
      return own;
    });
    made.then(setCanvas, () => setCanvas("failed"));
    return () =>
      void made.then(
        (own) => own?.remove(),
        () => {},
      );
  }, [onClick]);
  return {
    container,
    canvas: canvas === "failed" ? undefined : canvas,
    failed: canvas === "failed",
  };
}

/** Zooms to the data of each pipeline once, and again only if it is nowhere in view. */
function useFitting(canvas: Canvas | undefined, layers: Layers, stale: boolean): void {
  const path = useDocument((state) => state.path);
  const subject = `${path} ${useSelection((state) => state.pipeline)}`;
  const fitted = useRef({ subject: "", key: "" });
  useEffect(() => {
    const extent = extentOf(layers);
    const key = layers.output?.key.split(" ")[0] ?? "";
    const before = fitted.current;
    if (!canvas || !extent || stale || (before.subject === subject && before.key === key)) return;
    fitted.current = { subject, key };
    if (before.subject !== subject || !meet(extent, canvas.view())) canvas.fit(extent);
  }, [canvas, layers, stale, subject]);
}

function usePointing(canvas: Canvas | undefined, { output }: Layers): void {
  useEffect(
    () =>
      usePointer.subscribe(({ hovered, chosen, by }, before) => {
        canvas?.setPointed([hovered, chosen].filter((id) => id !== undefined));
        if (chosen === before.chosen || by !== "table") return;
        const shape = output?.features.find(({ id }) => id === chosen)?.geometry;
        const [x, y] =
          shape && "coordinates" in shape ? (shape.coordinates as number[][]).flat(3) : [];
        if (x !== undefined && y !== undefined) canvas?.reveal([x, y]);
      }),
    [canvas, output],
  );
}

export function MapPane() {
  const [hit, setHit] = useState<Hit>();
  const [wanted, setWanted] = useState("");
  const [tiles, setTiles] = useState(() => recall("tiles", ""));
  const [popup] = useState(() => document.createElement("div"));
  const { container, canvas, failed } = useCanvas(setHit);
  const dark = useDark();
  const column = usePreview((state) => state.page?.columns.find(({ name }) => name === wanted));
  const waiting = usePreview((state) => state.stale);
  const rowsKey = usePreview((state) => state.page?.key);
  const { layers, stale } = useLayers(column?.name ?? "");
  const features = layers.output?.features;
  const numeric = isNumberType(column?.type);
  const colouring = useMemo(() => colouringOf(features ?? [], numeric), [features, numeric]);
  const crowded = Object.values(layers).some((layer) => layer.features.length > CROWD);

  useEffect(
    () => canvas?.setLook({ dark, tiles, crowded, colour: colouring?.expression }),
    [canvas, dark, tiles, crowded, colouring],
  );
  useEffect(() => canvas?.setLayers(layers), [canvas, layers]);
  useEffect(() => canvas?.setPopup(popup, hit?.at), [canvas, popup, hit]);
  useEffect(() => void (rowsKey && setHit(undefined)), [rowsKey]);
  useFitting(canvas, layers, stale);
  const bare = !waiting && !stale && !extentOf(layers);
  useEffect(() => void (bare && canvas?.showOutlines()), [canvas, bare]);
  usePointing(canvas, layers);

  const chooseTiles = (template: string) => {
    remember("tiles", template);
    setTiles(template);
  };
  const fit = () => {
    const extent = extentOf(layers);
    if (extent) canvas?.fit(extent);
  };
  return (
    <section className="pane" aria-label="Map pane">
      <MapBar
        {...{ layers, colouring, tiles }}
        colour={column?.name ?? ""}
        onColour={setWanted}
        onTiles={chooseTiles}
        onFit={fit}
      />
      {failed && (
        <Empty icon={MapPinOff} title="This browser cannot draw the map">
          <p>It needs WebGL. All else works without it.</p>
        </Empty>
      )}
      <div className="map-frame" hidden={failed} data-stale={stale || waiting || undefined}>
        <div ref={container} className="map" />
      </div>
      <MapFooter layers={layers} tiles={tiles} />
      {hit && createPortal(<FeatureCard role={hit.role} id={hit.id} />, popup)}
    </section>
  );
}
