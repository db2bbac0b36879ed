import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** What a pane says when it has nothing to show. */
export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <props.icon />
      <strong>{props.title}</strong>
      {props.children}
    </div>
  );
}
