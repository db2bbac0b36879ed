// What the server has found out about the text.
import { create } from "zustand";
import type { Box, Count, Fault, Page, PartPlan, Progress } from "../api/types.ts";

/** Faults with the text that their lines refer to. */
export interface Findings {
  text: string;
  errors: Fault[];
  warnings: Fault[];
}

export interface PreviewState {
  /** The text that `findings` and `parts` are of. */
  checked?: string;
  findings?: Findings;
  parts: Record<string, PartPlan>;

  page?: Page;
  /** The job that gave the page, from which others about the same rows start. With `input`,
   * the part has failed and the rows are those that reach it. */
  request?: { part: string; input?: boolean };
  fault?: Fault;
  /** The page is not yet that of the text and the selection. */
  stale: boolean;
  progress?: Progress;

  counts: Record<string, Count>;
  /** The parts whose counts are those of the text. */
  counted: string[];
  /** What went wrong in the data, and not in the plan. */
  failures?: Findings;
}

export const NO_PREVIEW: PreviewState = { parts: {}, stale: true, counts: {}, counted: [] };

export const usePreview = create<PreviewState>(() => NO_PREVIEW);

/** Which rows the table shows. */
interface View {
  search: string;
  sort?: string;
  descending: boolean;
  inView: boolean;
  /** What the map shows, in degrees. */
  bbox?: Box;
}

export const useView = create<View>(() => ({ search: "", descending: false, inView: false }));

/** The rows that the table and the map point at, by their number in the part. */
export const usePointer = create<{ hovered?: number; chosen?: number; by?: "map" | "table" }>(
  () => ({}),
);
