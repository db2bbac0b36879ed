// From files to a GeoPackage by clicking, with the map drawn.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { CONFIG, type Editor, editorTests, eventually, PROGRAM, TOWN } from "./editor.ts";

const test = editorTests({ withMap: true });

/** Makes a mishap of any error that the page shows, however briefly. */
async function forbidErrors(editor: Editor): Promise<void> {
  await editor.page.evaluate(() => {
    new MutationObserver(() => {
      const error = document.querySelector(".error");
      if (error) throw new Error(`an error was shown: ${error.parentElement?.textContent}`);
    }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] });
  });
}

test("a newcomer joins, filters, computes, maps and runs", async (editor) => {
  const { page } = editor;
  await editor.open();
  await editor.button("Choose files").waitFor();
  await forbidErrors(editor);
  await editor.drop(join(TOWN, "ducks.geojson"), join(TOWN, "ponds.geojson"));
  await editor.shows('[data-count="source:ponds"]', /^4$/);

  await editor.addStep("SpatialRelator");
  assert.equal(await editor.input("Source").inputValue(), "ponds");
  await editor.input("Add a column to fields").selectOption("name");
  await editor.type(editor.input("Name"), "pond");
  await editor.shows('[data-count="step:1"]', /24 rows\s+20 matched\s+4 unmatched/);
  await editor.shows("th.new", /^pond\s+varchar · 17% null$/);

  await editor.addStep("filter");
  await editor.shows("#problems", /1 to finish/);
  await editor.input("Column").selectOption("crumbs");
  await editor.input("Test").selectOption(">");
  await editor.type(editor.input("Value"), "10");
  await editor.input("Keep the rejected rows").check();
  await editor.shows(".node.rejects", /ducks_rejected\s+5/);
  await editor.shows(".legend", /Output\s+Input\s+ducks_rejected/);

  await editor.addStep("attributes");
  await editor.button("Add a column").click();
  await page.keyboard.type("doubled");
  await editor.type(editor.input("Expression"), "crumbs * 2");
  await editor.shows(".samples", /→ 42, 60/);

  await editor.select("mapping");
  await editor.button("Auto-map").click();
  await editor.button("Remove the row").nth(1).click();
  await editor.settled();
  await editor.shows("#problems", /No problems/);
  await page.keyboard.press("Control+Enter");
  await editor.shows(".log", /Wrote 2 layers/);

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  using written = new DatabaseSync(await (await download).path(), { readOnly: true });
  const all = (sql: string) => written.prepare(sql).all();
  const ducks: { name: string; crumbs: number }[] = JSON.parse(
    readFileSync(join(TOWN, "ducks.geojson"), "utf8"),
  ).features.map(({ properties }: { properties: object }) => properties);
  assert.deepEqual(
    all("SELECT name, doubled FROM ducks").map(Object.values),
    ducks.filter(({ crumbs }) => crumbs > 10).map(({ name, crumbs }) => [name, 2 * crumbs]),
  );
  assert.deepEqual(
    all("SELECT name FROM ducks_rejected").map(({ name }) => name),
    ducks.filter(({ crumbs }) => crumbs <= 10).map(({ name }) => name),
  );
  assert.deepEqual(
    { ...all("SELECT *, 0 AS fid, length(geom) > 0 AS geom FROM ducks")[0] },
    { fid: 0, geom: 1, name: "Ada", crumbs: 21, pond: "Mill Pond", doubled: 42 },
  );
  assert.equal(all("SELECT srs_id FROM gpkg_contents")[0]?.srs_id, 32633);

  execFileSync(PROGRAM, ["run", "pipelines/ducks.yaml"], { cwd: editor.folder, stdio: "ignore" });
  await page.getByRole("tab", { name: "History" }).click();
  await editor.shows(".history .tag", /^command line\neditor$/);
});

test("a shapefile, a .gdb and a file of several layers become sources", async (editor) => {
  editor.write(
    CONFIG,
    `output: out/both.gpkg
sources: [{id: ponds, uri: town/ponds.geojson}]
layers: [one, two, {layer: shapes, output: out/shapes.shp}, {layer: base, output: out/esri.gdb}]`,
  );
  execFileSync(PROGRAM, ["run", CONFIG], { cwd: editor.folder, stdio: "ignore" });
  const made = (name: string) => join(editor.folder, "out", name);
  await editor.open();
  await editor.button("Choose files").waitFor();
  await editor.drop(...["dbf", "prj", "shp", "shx"].map((end) => made(`shapes.${end}`)));
  await editor.shows(".lead", /The base.*UTM zone 33N/);
  await editor.drop(made("esri.gdb"));
  await editor.shows('[data-count="source:base"]', /^4$/);
  await editor.drop(made("both.gpkg"));
  await editor.page.getByRole("checkbox", { name: /^two 4 rows/ }).check();
  await editor.button("Add 1 layer").click();
  await editor.shows('[data-count="source:two"]', /^4$/);
  assert.deepEqual((await editor.save("pipelines/shapes.yaml")).match(/(uri|layer): .*/g), [
    "uri: data/shapes.shp",
    "uri: data/esri.gdb",
    "uri: data/both.gpkg",
    "layer: two",
  ]);
});

test("the map and the table point at the same row, and show markup as text", async (editor) => {
  const { page } = editor;
  const markup = "<img src=x onerror=alert(1)>";
  editor.write("odd.csv", `<b>name</b>,x,y\nwest,15,60\n${markup},15.01,60\neast,15.02,60\n`);
  await editor.edit(
    "output: o.gpkg\nsources: [{id: a, uri: odd.csv, x_field: x, y_field: y, crs: EPSG:4326}]",
  );
  await editor.shows(".map-footer", /3 of 3 drawn/);
  await eventually(async () => {
    await page.locator(".map canvas").click();
    assert.match(await page.locator(".map").innerText(), /<b>name<\/b>\s+<img src=x/);
  });
  await editor.shows("tr[aria-selected=true]", new RegExp(RegExp.escape(markup)));
  await editor.input("Colour by").selectOption("<b>name</b>");
  await editor.shows(".legend", new RegExp(RegExp.escape(markup)));
  await editor.button("Top values of <b>name</b>").click();
  await editor.shows(".top-values", new RegExp(RegExp.escape(markup)));
  assert.equal(await page.locator("main img, main b").count(), 0);
  await page.keyboard.press("Escape");

  await editor.input("In view").check();
  await page.locator(".map canvas").press("+");
  await editor.shows(".status", /^1 of 3 rows$/);
});
