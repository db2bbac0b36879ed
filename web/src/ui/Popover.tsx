import {
  type ComponentProps,
  type ReactNode,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";

interface Props {
  anchor: Element;
  label: string;
  onClose: () => void;
  id?: string;
  children: ReactNode;
}

const MARGIN = 8;

/** Opens beside `anchor`, and closes on Escape or a click elsewhere. */
export function Popover({ anchor, label, onClose, id, children }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const panel = ref.current;
    if (!panel) return;
    const place = () => {
      const box = anchor.getBoundingClientRect();
      const fits = box.bottom + panel.offsetHeight + MARGIN < innerHeight;
      const top = fits ? box.bottom + 4 : box.top - panel.offsetHeight - 4;
      panel.style.top = `${Math.max(MARGIN, top)}px`;
      panel.style.left = `${Math.min(box.left, innerWidth - panel.offsetWidth - MARGIN)}px`;
    };
    panel.showPopover({ source: anchor as HTMLElement });
    place();
    panel.querySelector<HTMLElement>("input, button")?.focus();
    const observer = new ResizeObserver(place);
    observer.observe(panel);
    return () => observer.disconnect();
  }, [anchor]);
  return (
    <div
      ref={ref}
      id={id}
      popover="auto"
      role="dialog"
      aria-label={label}
      className="popover"
      onToggle={(event) => event.target === ref.current && event.newState === "closed" && onClose()}
      onKeyDown={(event) => {
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        const items = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
        if (!step) return;
        event.preventDefault();
        items[items.indexOf(event.target as HTMLElement) + step]?.focus();
      }}
    >
      {children}
    </div>
  );
}

interface MenuProps extends Omit<ComponentProps<"button">, "children"> {
  label: string;
  face: ReactNode;
  children: (close: () => void) => ReactNode;
}

/** A button that opens a popover. */
export function Menu({ label, face, children, ...rest }: MenuProps) {
  const [anchor, setAnchor] = useState<HTMLElement>();
  const id = useId();
  const close = () => {
    setAnchor(undefined);
    anchor?.focus();
  };
  return (
    <>
      <button
        type="button"
        title={label}
        aria-haspopup="dialog"
        aria-expanded={!!anchor}
        popoverTarget={anchor && id}
        onClick={(event) => {
          event.preventDefault();
          setAnchor(anchor ? undefined : event.currentTarget);
        }}
        {...rest}
      >
        {face}
      </button>
      {anchor && (
        <Popover id={id} anchor={anchor} label={label} onClose={() => setAnchor(undefined)}>
          {children(close)}
        </Popover>
      )}
    </>
  );
}
