// Colours by the values of a column.
import type { Feature } from "geojson";
import type { ExpressionSpecification } from "maplibre-gl";

export interface Colouring {
  expression: ExpressionSpecification;
  legend: { words: string; colour: string }[];
}

const KINDS = [
  "#4e79a7",
  "#f28e2b",
  "#59a14f",
  "#b07aa1",
  "#edc948",
  "#76b7b2",
  "#ff9da7",
  "#9c755f",
];
const RAMP = ["#fde725", "#5ec962", "#21918c", "#3b528b", "#6a1b7a"];
const OTHER = "#9aa3ad";
const VALUE: ExpressionSpecification = ["get", "value"];
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** Classes with equally many features. */
function byQuantile(values: string[]): Colouring {
  const sorted = values
    .map(Number)
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const starts = [
    ...new Set(
      RAMP.map((_, index) => sorted[Math.floor((index * sorted.length) / RAMP.length)] ?? 0),
    ),
  ];
  const legend = starts.map((start, index) => ({
    words: `≥ ${short.format(start)}`,
    colour: RAMP[index] ?? OTHER,
  }));
  const steps = starts.flatMap((start, index) => [start, legend[index]?.colour]);
  const classes = ["step", ["to-number", VALUE, 0], OTHER, ...steps] as ExpressionSpecification;
  return { legend, expression: ["case", ["==", VALUE, null], OTHER, classes] };
}

export function colouringOf(features: Feature[], numeric: boolean): Colouring | undefined {
  const values: string[] = features.flatMap(({ properties }) => properties?.value ?? []);
  const groups = [...Map.groupBy(values, String)].sort((a, b) => b[1].length - a[1].length);
  if (groups.length === 0) return undefined;
  if (numeric && groups.length > RAMP.length) return byQuantile(values);
  const legend = groups
    .slice(0, KINDS.length)
    .map(([words], index) => ({ words, colour: KINDS[index] ?? OTHER }));
  const cases = legend.flatMap(({ words, colour }) => [words, colour]);
  if (groups.length > legend.length || values.length < features.length)
    legend.push({ words: "other", colour: OTHER });
  return { legend, expression: ["match", VALUE, ...cases, OTHER] as ExpressionSpecification };
}
