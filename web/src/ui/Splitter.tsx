import { useState } from "react";
import { recall, remember } from "./remembered.ts";

export interface Size {
  value: number;
  min: number;
  max: number;
  set: (value: number) => void;
}

/** A pane's size in pixels, which the browser remembers. */
export function useSize(name: string, usual: number, min: number, max: number): Size {
  const clamp = (size: number) => Math.round(Math.max(min, Math.min(max, size)));
  const [value, setValue] = useState<number | undefined>(() => recall(`size ${name}`, undefined));
  const set = (size: number) => {
    setValue(clamp(size));
    remember(`size ${name}`, clamp(size));
  };
  return { value: clamp(value ?? usual), min, max, set };
}

/** It sizes the pane to its left, or with `below` the one under it. */
export function Splitter({ label, size, below }: { label: string; size: Size; below?: boolean }) {
  const [grip, setGrip] = useState<number>();
  const position = (event: React.PointerEvent) => (below ? -event.clientY : event.clientX);
  return (
    <hr
      className="splitter"
      tabIndex={0}
      aria-label={label}
      aria-orientation={below ? "horizontal" : "vertical"}
      aria-valuenow={size.value}
      aria-valuemin={size.min}
      aria-valuemax={size.max}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        setGrip(position(event) - size.value);
      }}
      onPointerMove={(event) => grip !== undefined && size.set(position(event) - grip)}
      onLostPointerCapture={() => setGrip(undefined)}
      onKeyDown={(event) => {
        const step = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
        if (step) size.set(size.value + 24 * step);
      }}
    />
  );
}
