import { create } from "zustand";
import { recall, remember } from "../ui/remembered.ts";

const system = matchMedia("(prefers-color-scheme: dark)");
const wantsDark = () => recall("dark", system.matches);

export const useDark = create<boolean>(wantsDark);

/** Choosing what the system has goes back to following it. */
export function setDark(dark: boolean): void {
  remember("dark", dark === system.matches ? undefined : dark);
  useDark.setState(dark, true);
}

export function followTheme(): void {
  const show = (dark: boolean) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  };
  show(useDark.getState());
  useDark.subscribe(show);
  system.addEventListener("change", () => useDark.setState(wantsDark(), true));
}
