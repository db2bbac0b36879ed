// A place in the config that a control reads and writes.
import { edit } from "../document/store.ts";
import { removeIn, setIn } from "../yaml/edit.ts";
import type { Data } from "../yaml/render.ts";
import { asDict, asList, type Path, type Value } from "../yaml/tree.ts";

export interface Slot {
  path: Path;
  value: Value;
  /** Without data, the key goes. */
  set: (data?: Data) => void;
}

export function slotAt(path: Path, value: Value, prune = false): Slot {
  const set = (data?: Data) =>
    edit(
      (text) => (data === undefined ? removeIn(text, path, prune) : setIn(text, path, data)),
      // What is typed in one field is undone as one.
      typeof data === "string" ? path.join() : undefined,
    );
  return { path, value, set };
}

/** A lone value stands for the record's `shorthand` key. With `prune`, the map goes with its last key. */
export function keyIn(record: Slot, key: string, shorthand?: string | null, prune = false): Slot {
  const path = [...record.path, key];
  const { value } = record;
  if (shorthand && typeof value !== "object") {
    const set = (data?: Data) =>
      record.set(
        key === shorthand ? (data ?? "") : { [shorthand]: value || undefined, [key]: data },
      );
    return { path, value: key === shorthand ? value : undefined, set };
  }
  if (value === undefined)
    return { path, value, set: (data) => data !== undefined && record.set({ [key]: data }) };
  return slotAt(path, asDict(value)[key], prune);
}

/** A lone value stands for a list of one. */
export function itemsIn(list: Slot): Slot[] {
  if (typeof list.value === "string") return [list];
  return asList(list.value).map((value, index) => slotAt([...list.path, index], value));
}
