import { useEffect, useRef, useState } from "react";
import { setPending } from "../document/store.ts";

const PAUSE_MILLISECONDS = 450;

/** Text that is being typed. It is committed on request, and if `live` also after a pause. */
export function useDraft(value: string, onCommit: (text: string) => void, live = false) {
  const [typed, setTyped] = useState<string>();
  const latest = useRef({ typed, value, onCommit, timer: 0 });
  Object.assign(latest.current, { value, onCommit });

  const commit = () => {
    const now = latest.current;
    const text = now.typed;
    clearTimeout(now.timer);
    if (text === undefined) return;
    now.typed = undefined;
    setPending();
    setTyped(undefined);
    if (text !== now.value) now.onCommit(text);
  };
  const change = (text: string) => {
    latest.current.typed = text;
    setTyped(text);
    setPending(commit);
    clearTimeout(latest.current.timer);
    if (live) latest.current.timer = window.setTimeout(commit, PAUSE_MILLISECONDS);
  };
  useEffect(() => () => clearTimeout(latest.current.timer), []);
  return { text: typed ?? value, change, commit };
}
