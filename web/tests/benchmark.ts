// How quick the editor is, in Chromium against the real server.
//
//     node web/tests/benchmark.ts DATA
//
// DATA holds geonames/cities500.csv and natural_earth/ne_10m_admin_0_countries.shp.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { parse } from "../src/yaml/tree.ts";
import { CONFIG, type Editor, launch, withEditor } from "./editor.ts";

const REPEATS = 9;
const PIPELINES = 34;
const FEATURES = 20_000;

const FILES = [
  "geonames/cities500.csv",
  ...["shp", "shx", "dbf", "prj", "cpg"].map(
    (end) => `natural_earth/ne_10m_admin_0_countries.${end}`,
  ),
];
const PLACES = `  - {id: places, uri: geonames/cities500.csv, types: auto,
     x_field: longitude, y_field: latitude, crs: EPSG:4326}`;

const data = process.argv[2];
assert(data, "usage: node web/tests/benchmark.ts DATA");

function report(what: string, times: number[]): void {
  const sorted = times.map(Math.round).sort((a, b) => a - b);
  const median = `${sorted[sorted.length >> 1]} ms`.padStart(8);
  console.log(
    `${what.padEnd(56)}${median}  (${sorted[0]} to ${sorted.at(-1)}, n = ${times.length})`,
  );
}

async function drawn({ page }: Editor): Promise<void> {
  await page.locator(".map-frame:not([data-stale]) .map[aria-busy=false]").waitFor();
}

/** Waits, as a user who looks at the result would, until the page has nothing more to do. */
async function rest(editor: Editor): Promise<void> {
  await editor.settled();
  await drawn(editor);
  await editor.page
    .getByTitle(/^Top values/)
    .first()
    .waitFor();
  await editor.page.waitForTimeout(500);
}

/** From Enter in the field to the frame after the table has its new rows. */
async function timeEdit(editor: Editor, label: string, text: string): Promise<number> {
  const input = editor.input(label);
  await input.fill(text);
  const watch = await input.evaluateHandle((element) => ({
    time: new Promise<number>((resolve) => {
      const rows = document.querySelector(".rows") as Element;
      let start = 0;
      element.addEventListener("keydown", (event) => (start = event.timeStamp), { once: true });
      new MutationObserver((_, observer) => {
        if (rows.ariaBusy === "true") return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      }).observe(rows, { attributeFilter: ["aria-busy"] });
    }),
  }));
  await editor.page.keyboard.press("Enter");
  const time = await watch.evaluate((own) => own.time);
  await rest(editor);
  return time;
}

async function edits(editor: Editor): Promise<void> {
  await editor.edit(`output: o.gpkg
sources:
${PLACES}
  - {id: countries, uri: natural_earth/ne_10m_admin_0_countries.shp}
steps:
  - {type: spatial_join, source: countries, fields: {country: NAME}}
  - {type: filter, where: population > 1}
`);
  const series = [
    ["step:2", "Value", "100", "Edit to table: a filter after the join"],
    ["step:1", "Name", "country", "Edit to table: the join itself"],
  ] as const;
  for (const [node, label, start, what] of series) {
    await editor.select(node);
    await rest(editor);
    const times = [];
    for (let round = 0; round < REPEATS; round++)
      times.push(await timeEdit(editor, label, `${start}${round}`));
    report(what, times);
  }
  await editor.shows(".status", /^234,908 rows/);
}

/** The tutorial's pipelines over and over, until the flow has counts, the check is in and the table has rows. */
async function manyPipelines(editor: Editor): Promise<void> {
  const { page } = editor;
  await editor.open();
  await editor.button(/^Tutorial/).click();
  await editor.settled();
  const [, ...tour] = editor.read("pipelines/pondsworth.yaml").split(/^(?= {2}- name:)/m);
  const pipelines = Array.from({ length: PIPELINES }, (_, index) =>
    tour[index % tour.length]?.replace(
      /(^ {2}- name|layer|rejects|nodes|overlaps|gaps): \w+/gm,
      `$&_${index}`,
    ),
  );
  const text = `output: o.gpkg\npipelines:\n${pipelines.join("\n")}`;
  assert.equal(parse(text).value.pipelines?.length, PIPELINES);
  editor.write(CONFIG, text);
  await page.addInitScript(() => {
    const parts = ["#problems[aria-busy=false]", ".rows[aria-busy=false] td", "[data-count]"];
    new MutationObserver((_, observer) => {
      if (!parts.every((part) => document.querySelector(part))) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => performance.mark("usable")));
    }).observe(document, { subtree: true, childList: true, attributes: true });
  });
  const times = [];
  for (let round = 0; round < REPEATS; round++) {
    await page.goto("about:blank");
    await editor.open(CONFIG);
    await rest(editor);
    await editor.shows("#problems", /No problems/);
    times.push(
      await page.evaluate(() => performance.getEntriesByName("usable")[0]?.startTime ?? Number.NaN),
    );
  }
  report(`Load the page with ${PIPELINES} pipelines, until usable`, times);
}

/** A freeze is a task that keeps the page from answering. */
async function drawing(editor: Editor): Promise<void> {
  const { page } = editor;
  await editor.edit(`output: o.gpkg
working_crs: EPSG:3857
sources:
${PLACES}
steps:
  - {type: sort, by: population desc, limit: ${FEATURES}}
  - {type: buffer, distance: 20000}
  - {type: sort, limit: 1}
`);
  const tasks = await page.evaluateHandle(() => {
    const durations: number[] = [];
    new PerformanceObserver((list) =>
      durations.push(...list.getEntries().map(({ duration }) => duration)),
    ).observe({ type: "longtask" });
    return durations;
  });
  for (const [node, shapes] of [
    ["step:1", "points"],
    ["step:2", "polygons"],
  ] as const) {
    const [totals, pauses]: [number[], number[]] = [[], []];
    for (let round = 0; round < 3; round++) {
      await editor.select("layer:1");
      await rest(editor);
      await tasks.evaluate((durations) => durations.splice(0));
      const start = performance.now();
      await editor.node(node).click();
      await page.locator(".map-footer", { hasText: "20,000 of 20,000 drawn" }).waitFor();
      await drawn(editor);
      totals.push(performance.now() - start);
      // Chromium reports tasks from 50 ms up.
      pauses.push(await tasks.evaluate((durations) => Math.max(50, ...durations)));
    }
    report(`Draw 20,000 ${shapes} over their input: until drawn`, totals);
    report("  the longest pause of the page (50: that or less)", pauses);
  }
}

const browser = await launch(true);
for (const measure of [edits, manyPipelines, drawing])
  await withEditor(browser, async (editor) => {
    for (const file of FILES) cpSync(join(data, file), join(editor.folder, file));
    await measure(editor);
  });
await browser.close();
