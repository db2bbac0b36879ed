// The changes that a problem's own words call for.

import { ApiError, job } from "../api/client.ts";
import type { MapLayer } from "../api/types.ts";
import { edit, setText, useDocument } from "../document/store.ts";
import { pipelinesOf } from "../model/pipeline.ts";
import { select } from "../model/selection.ts";
import { pipelineRequest } from "../preview/follow.ts";
import { quoteName } from "../sql/quote.ts";
import { notify } from "../ui/notices.tsx";
import { stem } from "../ui/words.ts";
import { removeIn, renameIn, setIn } from "../yaml/edit.ts";
import { Raw } from "../yaml/render.ts";
import { parse, valueAt } from "../yaml/tree.ts";
import type { Problem } from "./problems.ts";

export interface Fix {
  title: string;
  apply: () => void;
}

/** In degrees of longitude. */
const WIDEST_FOR_UTM = 30;

const pipelineOf = ({ text, pipeline }: Problem) => pipelinesOf(parse(text))[pipeline];

function suggestion(problem: Problem): Fix | undefined {
  const right = /^did you mean '([^']+)'\?/.exec(problem.hint ?? "")?.[1];
  const { text, path, inKey, from, to } = problem;
  const value = valueAt(parse(text).value, path);
  if (!right || !problem.placed) return undefined;
  const fix = (apply: () => void) => ({ title: `Change to ${right}`, apply });
  if (inKey) return fix(() => edit((now) => renameIn(now, path, right)));
  if (typeof value !== "string") return undefined;
  const named = [...problem.message.matchAll(/'([^']+)'/g)].map((match) => match[1] ?? "");
  const wrong = named.find((name) => value.includes(name)) ?? text.slice(from, to);
  const isFile = /^(cannot read|no file)/.test(problem.message);
  const isName = wrong === value && !/^(where|filter|expr)$/.test(String(path.at(-1)));
  const word = new RegExp(
    `"${RegExp.escape(wrong)}"|(?<![\\w'])${RegExp.escape(wrong)}(?![\\w'])`,
    "g",
  );
  const mended = isFile
    ? value.replace(/[^/]*$/, () => right)
    : value.replace(isName ? value : word, () => (isName ? right : quoteName(right)));
  return mended === value ? undefined : fix(() => edit((now) => setIn(now, path, mended)));
}

function removeKey({ inKey, message, path }: Problem): Fix | undefined {
  if (!inKey || !/has no key|has no use for/.test(message)) return undefined;
  return { title: `Remove ${path.at(-1)}`, apply: () => edit((text) => removeIn(text, path)) };
}

/** For a hint such as "add 'match: all'". */
function addSetting(problem: Problem): Fix | undefined {
  const [, key, value] = /\b(?:add|such as) '(\w+): ([\w:.]+)'/.exec(problem.hint ?? "") ?? [];
  const node = pipelineOf(problem)?.nodes.find(({ id }) => id === problem.node);
  if (!key || !value || !node || node.kind === "mapping") return undefined;
  const apply = () => edit((text) => setIn(text, [...node.path, key], new Raw(value)));
  return { title: `Set ${key} to ${value}`, apply };
}

function workInMetres(problem: Problem): Fix | undefined {
  const pipeline = pipelineOf(problem);
  if (!pipeline || !problem.message.includes("would be in degrees")) return undefined;
  const apply = async () => {
    const request = {
      ...pipelineRequest(),
      pipeline: pipeline.index,
      part: problem.node,
      input: true,
    };
    const { layers } = await job("map", request);
    const [west, south, east, north] = (layers.output as MapLayer | undefined)?.extent ?? [
      0, 0, 0, 0,
    ];
    if (east - west > WIDEST_FOR_UTM) {
      select("settings", pipeline.index);
      const hint = "choose a working CRS that suits the whole area";
      throw new ApiError({ message: "the data is too wide for one UTM zone", hint }, 0);
    }
    const zone = Math.min(60, Math.floor(((west + east) / 2 + 180) / 6) + 1);
    const crs = `EPSG:${(south + north < 0 ? 32700 : 32600) + zone}`;
    edit((text) => setIn(text, [...pipeline.path, "working_crs"], crs));
  };
  return { title: "Work in the UTM zone of the data", apply: () => void apply().catch(notify) };
}

function addOutput({ path, severity }: Problem): Fix | undefined {
  if (severity !== "unfinished" || path.join() !== "output") return undefined;
  const output = `output/${stem(useDocument.getState().path ?? "result")}.gpkg`;
  return { title: `Write to ${output}`, apply: () => edit((text) => setIn(text, path, output)) };
}

/** Tabs are the one slip in the syntax that has a sure cure. */
function replaceTabs({ text }: Problem): Fix | undefined {
  const mended = text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
  if (mended === text || !parse(text).broken) return undefined;
  return { title: "Indent with spaces", apply: () => setText(mended) };
}

export function fixesFor(problem: Problem): Fix[] {
  if (problem.text !== useDocument.getState().text && problem.placed) return [];
  return [suggestion, removeKey, addSetting, workInMetres, addOutput, replaceTabs]
    .map((find) => find(problem))
    .filter((fix) => fix !== undefined);
}
