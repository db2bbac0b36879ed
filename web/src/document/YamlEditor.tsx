import { autocompletion } from "@codemirror/autocomplete";
import { indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useRef } from "react";
import { nodeAtPath, pipelineIndexOf, pipelinesOf } from "../model/pipeline.ts";
import { currentNode, select, useSelection } from "../model/selection.ts";
import { usePreview } from "../preview/store.ts";
import { fixesFor } from "../problems/fixes.ts";
import { ProblemNote } from "../problems/ProblemNote.tsx";
import { type Problem, useProblems } from "../problems/problems.ts";
import { Code } from "../ui/Code.tsx";
import { sentence } from "../ui/words.ts";
import { nodesAlong, parse, pathAt, spanOf } from "../yaml/tree.ts";
import { completeYaml } from "./completion.ts";
import { setText, useDocument } from "./store.ts";

/** The preview follows the cursor. */
const followCursor = EditorView.updateListener.of(({ selectionSet, view, state }) => {
  if (!selectionSet || !view.hasFocus) return;
  const tree = parse(state.doc.toString());
  const { path } = pathAt(tree, state.selection.main.head);
  const pipeline = tree.broken ? undefined : pipelinesOf(tree)[pipelineIndexOf(path)];
  const node = pipeline && nodeAtPath(pipeline, path);
  if (node) select(node.id, pipeline.index);
});

const extensions = () => [
  yaml(),
  lineNumbers(),
  EditorView.lineWrapping,
  highlightActiveLine(),
  autocompletion({ override: [completeYaml], icons: false }),
  keymap.of([indentWithTab, ...searchKeymap]),
  followCursor,
];

function diagnosticOf(problem: Problem): Diagnostic {
  return {
    from: problem.from,
    to: problem.to,
    severity: problem.severity === "error" ? "error" : "warning",
    message: [problem.message, problem.hint ?? ""].map(sentence).join("\n").trim(),
    actions: fixesFor(problem).map(({ title, apply }) => ({ name: title, apply })),
  };
}

export function YamlEditor() {
  const text = useDocument((state) => state.text);
  const selection = useSelection((state) => `${state.pipeline} ${state.node}`);
  const checked = usePreview((state) => state.checked === text);
  const problems = useProblems();
  const view = useRef<EditorView>(undefined);

  useEffect(() => {
    const current = problems.filter((problem) => problem.text === text && problem.placed);
    if (checked && view.current?.state.doc.length === text.length)
      view.current.dispatch(setDiagnostics(view.current.state, current.map(diagnosticOf)));
  }, [problems, text, checked]);

  useEffect(() => {
    const tree = parse(useDocument.getState().text);
    if (!selection || !view.current || view.current.hasFocus || tree.broken) return;
    const [anchor] = spanOf(nodesAlong(tree, currentNode().path).at(-1));
    const effects = EditorView.scrollIntoView(anchor, { y: "center" });
    view.current.dispatch({ selection: { anchor }, effects });
  }, [selection]);

  const first = problems.find(({ severity }) => severity === "error");
  return (
    <>
      <Code
        text={text}
        label="The config as YAML"
        className="yaml"
        extensions={extensions}
        onChange={(typed) => setText(typed, "yaml", true)}
        viewRef={view}
      />
      {first && <ProblemNote problem={first} withLine />}
    </>
  );
}
