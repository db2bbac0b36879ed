import { type DragEvent, useState } from "react";

/** Dragging within one list. `name` keeps the items of other lists out. */
export function dragItem(event: DragEvent, name: string, index: number): void {
  event.stopPropagation();
  event.dataTransfer.setData(name.toLowerCase(), String(index));
  event.dataTransfer.effectAllowed = "move";
}

/** The props of an element that items of the list may be dropped on. */
export function useItemDrop(name: string, onDrop: (from: number) => void) {
  const [over, setOver] = useState(false);
  const isOurs = (event: DragEvent) => event.dataTransfer.types.includes(name.toLowerCase());
  return {
    "data-over": over || undefined,
    onDragOver: (event: DragEvent) => {
      if (!isOurs(event)) return;
      event.preventDefault();
      setOver(true);
    },
    onDragLeave: () => setOver(false),
    onDrop: (event: DragEvent) => {
      if (!isOurs(event)) return;
      event.preventDefault();
      setOver(false);
      onDrop(Number(event.dataTransfer.getData(name.toLowerCase())));
    },
  };
}
