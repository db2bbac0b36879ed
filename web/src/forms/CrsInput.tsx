import { Search } from "lucide-react";
import { useState } from "react";
import { job } from "../api/client.ts";
import { useAnswer } from "../api/useAnswer.ts";
import { Menu } from "../ui/Popover.tsx";
import { TextInput } from "./TextInput.tsx";

function useCrsSearch(search: string, delay: number) {
  return useAnswer(search || undefined, (signal) => job("crs", { search }, { signal }), delay);
}

function Finder({ onChoose }: { onChoose: (name: string) => void }) {
  const [search, setSearch] = useState("");
  const { data, stale } = useCrsSearch(search.trim(), 150);
  return (
    <div className="menu wide">
      <input
        type="search"
        aria-label="Name, code or area"
        placeholder="Name, code or area, such as “utm 33n” or “finland”"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
      <div className="scroll" data-stale={stale || undefined}>
        {data?.found.map(({ name, title, area }) => (
          <button key={name} type="button" title={area ?? ""} onClick={() => onChoose(name)}>
            <span className="grow clip">{title}</span>
            <small>{name}</small>
          </button>
        ))}
        {data?.found.length === 0 && <p className="muted">No CRS has those words.</p>}
      </div>
    </div>
  );
}

interface Props {
  label: string;
  value: string;
  hint?: string;
  onChange: (name: string) => void;
}

export function CrsInput({ label, value, hint, onChange }: Props) {
  const found = useCrsSearch(value, 0).data?.found;
  const title = found?.find(({ name }) => name === value.toUpperCase())?.title;
  const commit = (text: string) => onChange(/^\d+$/.test(text) ? `EPSG:${text}` : text.trim());
  return (
    <>
      <div className="line">
        <TextInput label={label} value={value} hint={hint} onCommit={commit} />
        <Menu
          label="Find a CRS by name"
          className="button"
          face={
            <>
              <Search /> Find
            </>
          }
        >
          {(close) => (
            <Finder
              onChoose={(name) => {
                onChange(name);
                close();
              }}
            />
          )}
        </Menu>
      </div>
      {title && <p className="samples clip">{title}</p>}
    </>
  );
}
