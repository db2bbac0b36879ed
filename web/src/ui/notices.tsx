import { X } from "lucide-react";
import { create } from "zustand";
import { faultOf } from "../api/client.ts";
import type { Fault } from "../api/types.ts";
import { IconButton } from "./IconButton.tsx";
import { sentence } from "./words.ts";

const useNotice = create<{ fault?: Fault; busy?: string }>(() => ({}));

export function notify(error: unknown): void {
  useNotice.setState({ fault: faultOf(error) });
}

export function showBusy(busy?: string): void {
  useNotice.setState({ busy, ...(busy && { fault: undefined }) });
}

/** A bar under the header for what went wrong outside the config, and for long waits. */
export function Notices() {
  const { fault, busy } = useNotice();
  if (busy)
    return (
      <div className="banner" role="status">
        <span className="spinner" /> {busy}
      </div>
    );
  if (!fault) return null;
  return (
    <div className="banner error" role="alert">
      <strong>{sentence(fault.message)}</strong>
      <span className="grow">{sentence(fault.hint ?? "")}</span>
      <IconButton
        icon={X}
        label="Dismiss"
        onClick={() => useNotice.setState({ fault: undefined })}
      />
    </div>
  );
}
