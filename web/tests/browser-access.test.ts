// The main states under axe, in both themes, and the examples that the start page offers.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { type Editor, editorTests, ROOT } from "./editor.ts";

const test = editorTests({ withMap: true });

async function audit({ page }: Editor, state: string): Promise<void> {
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.waitForFunction(
      (scheme) =>
        document.documentElement.dataset.theme === scheme &&
        !document.querySelector("[data-stale]"),
      colorScheme,
    );
    // Only colours differ between the themes.
    const options = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
    const { violations }: axe.AxeResults = await page.evaluate(
      `axe.run(${JSON.stringify({ ...options, resultTypes: ["violations"] })})`,
    );
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    assert.deepEqual(serious, [], `${state}, ${colorScheme}`);
  }
}

test("no state has a serious violation", async (editor) => {
  const { page } = editor;
  await page.addInitScript(axe.source);
  await editor.open();
  await editor.button(/^Tutorial/).waitFor();
  const examples = readdirSync(join(ROOT, "examples/pipelines"));
  assert.equal(await page.locator(".examples button span:not(:empty)").count(), examples.length);
  await audit(editor, "start");

  await editor.button(/^Tutorial/).click();
  await editor.select("step:2");
  await editor.shows(".map-footer", /20 of 20 drawn/);
  await audit(editor, "a join");
  for (const [keys, state] of [
    ["Control+k", "the gallery"],
    ["Control+e", "the YAML"],
  ] as const) {
    await page.keyboard.press(keys);
    await audit(editor, state);
    await page.keyboard.press(state === "the YAML" ? keys : "Escape");
  }
  await editor.select("mapping");
  await page.keyboard.press("Control+Enter");
  await editor.shows(".log", /Wrote/);
  await audit(editor, "a mapping and a run");

  await editor.addStep("filter");
  await editor.type(editor.input("Where"), "crumbz > 1");
  await editor.shows("#problems", /1 problem/);
  await page.locator("#problems").click();
  await audit(editor, "a mistake");
  await page.keyboard.press("Escape");
  await editor.button("Add a source").click();
  await audit(editor, "adding a source");
});

test("the theme's button wins over the system's setting", async (editor) => {
  const { page } = editor;
  const background = () =>
    page.evaluate(() => getComputedStyle(document.documentElement).background);
  await page.emulateMedia({ colorScheme: "dark" });
  await editor.open();
  await editor.button("Light theme").waitFor();
  const dark = await background();
  await editor.button("Light theme").click();
  const light = await background();
  assert.notEqual(light, dark);
  await page.emulateMedia({ colorScheme: "light" });
  await editor.button("Dark theme").click();
  assert.equal(await background(), dark);
});
