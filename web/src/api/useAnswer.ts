import { useEffect, useEffectEvent, useState } from "react";
import { faultOf } from "./client.ts";
import type { Fault } from "./types.ts";

export interface Answer<T> {
  data?: T;
  fault?: Fault;
  /** `data` or `fault` belongs to an earlier key. */
  stale: boolean;
}

/** Asks again whenever `key` changes, and not at all while it is undefined. */
export function useAnswer<T>(
  key: string | undefined,
  ask: (signal: AbortSignal) => Promise<T>,
  delay = 0,
): Answer<T> {
  const [state, setState] = useState<{ key?: string; data?: T; fault?: Fault }>({});
  const askNow = useEffectEvent(ask);
  useEffect(() => {
    if (key === undefined) return;
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(async () => {
      const outcome = await askNow(signal).then(
        (data) => ({ data }),
        (error) => ({ fault: faultOf(error) }),
      );
      if (!signal.aborted) setState({ key, ...outcome });
    }, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key, delay]);
  return { data: state.data, fault: state.fault, stale: state.key !== key };
}
