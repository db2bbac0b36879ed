// MapLibre, behind the few things that the editor asks of it. It is loaded after the page is usable.
import {
  type GeoJSONSource,
  Map as MapLibre,
  type MapMouseEvent,
  Popup,
  ScaleControl,
  setWorkerUrl,
} from "maplibre-gl";
import "maplibre-gl/dist/maplibre-gl.css";
import workerAddress from "maplibre-gl/dist/maplibre-gl-worker.mjs?url";
import type { Box, MapLayer, Role } from "../api/types.ts";
import { loadOutlines } from "./outlines.ts";
import { emptyStyle, type Look, layersFor, OUTLINE_ZOOM, ROLES } from "./style.ts";

setWorkerUrl(workerAddress);

export interface Listeners {
  onHover: (id?: number) => void;
  onClick: (hit?: { role: Role; id: number; at: [number, number] }) => void;
  onMove: (view: Box) => void;
}

const REACH = 4;
const clampLatitude = (degrees: number) => Math.max(-85, Math.min(85, degrees));

export class Canvas {
  readonly ready: Promise<unknown>;
  private readonly map: MapLibre;
  private readonly popup = new Popup({
    closeButton: false,
    closeOnClick: false,
    focusAfterOpen: false,
    maxWidth: "300px",
  });
  private readonly shown: Partial<Record<Role, string>> = {};
  private layers: string[] = [];
  private pointed: number[] = [];
  private outlined = false;

  /** Throws where there is no WebGL. */
  constructor(container: HTMLElement, { onHover, onClick, onMove }: Listeners) {
    const map = new MapLibre({
      container,
      style: emptyStyle(),
      center: [10, 30],
      zoom: 0.5,
      attributionControl: false,
      dragRotate: false,
      touchPitch: false,
      fadeDuration: 0,
    });
    this.map = map;
    map.keyboard.disableRotation();
    map.addControl(new ScaleControl({}), "bottom-left");
    map.on("mousemove", (event) => {
      const hit = this.hitAt(event);
      map.getCanvas().style.cursor = hit ? "pointer" : "";
      onHover(hit?.role === "output" ? hit.id : undefined);
    });
    map.on("mouseout", () => onHover());
    map.on("click", (event) => onClick(this.hitAt(event)));
    map.on("moveend", () => {
      onMove(this.view());
      this.showOutlines();
    });
    // Tells tests and benchmarks when all is drawn.
    map.on("idle", () => container.setAttribute("aria-busy", "false"));
    this.ready = map.once("load");
  }

  /** They take a while to draw, so they wait for a view that is wide enough to show them. */
  showOutlines(): void {
    if (this.outlined || this.map.getZoom() >= OUTLINE_ZOOM) return;
    this.outlined = true;
    void Promise.all([loadOutlines(), this.ready]).then(([outlines]) =>
      this.source("outlines")?.setData(outlines),
    );
  }

  private source(name: string) {
    return this.map.getSource<GeoJSONSource>(name);
  }

  private hitAt({ point: { x, y }, lngLat }: MapMouseEvent) {
    const found = this.map.queryRenderedFeatures([
      [x - REACH, y - REACH],
      [x + REACH, y + REACH],
    ]);
    const hit = found.find(({ source }) => source === "output" || source === "rejects");
    return hit && { role: hit.source as Role, id: Number(hit.id), at: lngLat.toArray() };
  }

  view(): Box {
    return this.map.getBounds().toArray().flat() as Box;
  }

  setLook(look: Look): void {
    const { map } = this;
    for (const id of this.layers) map.removeLayer(id);
    if (map.getSource("tiles")) map.removeSource("tiles");
    if (look.tiles)
      map.addSource("tiles", { type: "raster", tiles: [look.tiles], tileSize: 256, maxzoom: 19 });
    const layers = layersFor(look);
    for (const layer of layers) map.addLayer(layer);
    this.layers = layers.map(({ id }) => id);
  }

  setLayers(layers: Partial<Record<Role, MapLayer>>): void {
    for (const role of ROLES) {
      if (this.shown[role] === layers[role]?.key) continue;
      this.shown[role] = layers[role]?.key;
      this.map.getContainer().setAttribute("aria-busy", "true");
      void this.source(role)?.setData({
        type: "FeatureCollection",
        features: layers[role]?.features ?? [],
      });
    }
  }

  setPointed(ids: number[]): void {
    for (const id of this.pointed)
      this.map.setFeatureState({ source: "output", id }, { pointed: false });
    for (const id of ids) this.map.setFeatureState({ source: "output", id }, { pointed: true });
    this.pointed = ids;
  }

  fit([west, south, east, north]: Box): void {
    const bounds: Box = [west, clampLatitude(south), east, clampLatitude(north)];
    this.map.fitBounds(bounds, { padding: 36, maxZoom: 17, animate: false });
  }

  /** Pans to the place if it is out of view. */
  reveal(at: [number, number]): void {
    if (!this.map.getBounds().contains(at)) this.map.jumpTo({ center: at });
  }

  setPopup(content: HTMLElement, at?: [number, number]): void {
    if (at) this.popup.setLngLat(at).setDOMContent(content).addTo(this.map);
    else this.popup.remove();
  }

  remove(): void {
    this.map.remove();
  }
}
