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

type PaintName = Parameters<MapLibre["setPaintProperty"]>[1];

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
  private tiles = "";
  private pointed: number[] = [];
  private outlined = false;
  /** What the view was fitted to, until it is moved. */
  private fitted?: Box;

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
    map.on("movestart", ({ originalEvent }) => {
      if (originalEvent) this.fitted = undefined;
    });
    map.on("resize", () => this.fitted && this.fit(this.fitted));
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

  /** The world repeats sideways, but the data does not. */
  view(): Box {
    const [[west, south], [east, north]] = this.map.getBounds().toArray();
    const turns = 360 * Math.round((west + east) / 720);
    const wraps = west - turns < -180 || east - turns > 180;
    return wraps ? [-180, south, 180, north] : [west - turns, south, east - turns, north];
  }

  /** Layers that stay are only repainted, since a new one has its whole source cut into tiles again. */
  setLook(look: Look): void {
    const { map } = this;
    if (look.tiles !== this.tiles) {
      for (const id of map.getLayersOrder()) map.removeLayer(id);
      if (this.tiles) map.removeSource("tiles");
      if (look.tiles)
        map.addSource("tiles", { type: "raster", tiles: [look.tiles], tileSize: 256, maxzoom: 19 });
      this.tiles = look.tiles;
    }
    for (const layer of layersFor(look)) {
      if (!map.getLayer(layer.id)) map.addLayer(layer);
      for (const [name, value] of Object.entries(layer.paint ?? {}))
        map.setPaintProperty(layer.id, name as PaintName, value);
    }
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
    this.fitted = [west, clampLatitude(south), east, clampLatitude(north)];
    this.map.fitBounds(this.fitted, { padding: 36, maxZoom: 17, animate: false });
  }

  /** Pans to the place if it is out of view. */
  reveal(at: [number, number]): void {
    if (this.map.getBounds().contains(at)) return;
    this.fitted = undefined;
    this.map.jumpTo({ center: at });
  }

  setPopup(content: HTMLElement, at?: [number, number]): void {
    if (at) this.popup.setLngLat(at).setDOMContent(content).addTo(this.map);
    else this.popup.remove();
  }

  remove(): void {
    this.map.remove();
  }
}
