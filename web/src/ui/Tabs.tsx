interface Props<Name extends string> {
  label: string;
  names: readonly Name[];
  current: Name;
  onChange: (name: Name) => void;
}

export function Tabs<Name extends string>({ label, names, current, onChange }: Props<Name>) {
  return (
    <div className="tabs" role="tablist" aria-label={label}>
      {names.map((name, index) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onChange(name)}
          onKeyDown={(event) => {
            const next = index + ({ ArrowRight: 1, ArrowLeft: -1 }[event.key] ?? Number.NaN);
            if (!names[next]) return;
            onChange(names[next]);
            (event.currentTarget.parentElement?.children[next] as HTMLElement | undefined)?.focus();
          }}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
