import { X } from "lucide-react";
import { IconButton } from "../ui/IconButton.tsx";

export function Chips({ names, onRemove }: { names: string[]; onRemove: (index: number) => void }) {
  if (names.length === 0) return null;
  return (
    <ul className="chips">
      {[...names.entries()].map(([position, name]) => (
        <li key={position}>
          <span className="clip">{name}</span>
          <IconButton icon={X} label={`Remove ${name}`} onClick={() => onRemove(position)} />
        </li>
      ))}
    </ul>
  );
}
