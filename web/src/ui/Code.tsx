import { closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Annotation, type Extension } from "@codemirror/state";
import { EditorView, keymap, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

const fromOutside = Annotation.define<boolean>();

const colours = HighlightStyle.define([
  { tag: [tags.definition(tags.propertyName), tags.keyword], color: "var(--code-key)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--code-text)" },
  { tag: [tags.number, tags.bool, tags.null, tags.labelName], color: "var(--code-number)" },
  { tag: [tags.typeName, tags.standard(tags.name)], color: "var(--branch)" },
  { tag: [tags.comment, tags.punctuation, tags.separator], color: "var(--muted)" },
]);

/** The one change that turns `before` into `after`, so that the cursor stays where it is. */
function difference(before: string, after: string) {
  const shared = Math.min(before.length, after.length);
  let from = 0;
  let tail = 0;
  while (from < shared && before[from] === after[from]) from++;
  while (tail < shared - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}

interface Props {
  text: string;
  label: string;
  className: string;
  /** Read once. */
  extensions: () => Extension;
  onChange: (text: string) => void;
  onBlur?: () => void;
  viewRef?: RefObject<EditorView | undefined>;
}

/** CodeMirror over a text that is kept elsewhere, and so without a history of its own. */
export function Code({ text, label, className, extensions, onChange, onBlur, viewRef }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const change = useEffectEvent(onChange);
  const blur = useEffectEvent(() => onBlur?.());
  const create = useEffectEvent(() => {
    view.current = new EditorView({
      doc: text,
      parent: parent.current ?? undefined,
      extensions: [
        extensions(),
        syntaxHighlighting(colours),
        bracketMatching(),
        closeBrackets(),
        tooltips({ position: "fixed" }),
        keymap.of(defaultKeymap.filter(({ key }) => key !== "Mod-Enter")),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.domEventHandlers({ blur: () => blur() }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((step) => step.annotation(fromOutside)))
            change(state.doc.toString());
        }),
      ],
    });
    if (viewRef) viewRef.current = view.current;
  });
  useLayoutEffect(() => {
    create();
    return () => view.current?.destroy();
  }, []);
  useEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown !== text)
      view.current?.dispatch({
        changes: difference(shown, text),
        annotations: fromOutside.of(true),
      });
  }, [text]);
  return <div ref={parent} className={`code ${className}`} />;
}
