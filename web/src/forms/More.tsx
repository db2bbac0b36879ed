import { type ReactNode, useState } from "react";

/** Options that few need. It starts open if some of them are `used`. */
export function More({
  title = "More options",
  used,
  children,
}: {
  title?: string;
  used: boolean;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(used);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && <div className="fields">{children}</div>}
    </details>
  );
}
