import assert from "node:assert/strict";
import { test } from "node:test";
import type { StepType } from "../src/api/types.ts";
import { stepTitle } from "../src/model/titles.ts";

test("a filter is named after the column that it tests, if that is plain", () => {
  const filter = { name: "filter", options: [] } as unknown as StepType;
  for (const [where, title] of [
    ["area>1", "Filter by area"],
    ['("høyde" IS NULL)', "Filter by høyde"],
    ["CAST(population AS BIGINT) >= 5000", "Filter by population"],
    ["main_road", "Filter rows"],
    ["ST_Area(geom) > 1", "Filter rows"],
  ])
    assert.equal(stepTitle({ where }, filter), title);
});
