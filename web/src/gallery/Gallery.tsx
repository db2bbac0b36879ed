import { SearchX } from "lucide-react";
import { useState } from "react";
import { flushSync } from "react-dom";
import type { StepType } from "../api/types.ts";
import { iconOfGroup } from "../flow/icons.ts";
import { INPUTS } from "../forms/Field.tsx";
import { addStep } from "../model/actions.ts";
import { catalogue } from "../model/project.ts";
import { useSelection } from "../model/selection.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Empty } from "../ui/Empty.tsx";
import { label, matches } from "../ui/words.ts";
import "./gallery.css";

/** The steps that fit, those that fit by their name first. */
function find(search: string): StepType[] {
  const rank = ({ name, known_as, summary, group, details }: StepType) =>
    [
      [name, label(name)],
      [name, known_as],
      [name, known_as, summary, group],
      [name, known_as, summary, details],
    ].findIndex((texts) => matches(search, ...texts));
  return catalogue.steps
    .filter((step) => rank(step) >= 0)
    .sort((a, b) => rank(a) - rank(b) || (search ? a.name.length - b.name.length : 0));
}

function Tile({ step, onChoose }: { step: StepType; onChoose: () => void }) {
  const Icon = iconOfGroup(step.group);
  return (
    <button type="button" className="tile" data-step={step.name} onClick={onChoose}>
      <span className="picture">{step.picture ? <img src={step.picture} alt="" /> : <Icon />}</span>
      <strong>{label(step.name)}</strong>
      <span>{step.summary}</span>
      <small>{step.known_as}</small>
    </button>
  );
}

export function Gallery({ index, branch }: { index: number; branch?: string }) {
  const [search, setSearch] = useState("");
  const found = find(search.trim());
  const groups = Map.groupBy(found, (step) => (search.trim() ? "Best matches first" : step.group));
  const close = () => useSelection.setState({ inserting: undefined });
  const choose = (step: StepType) => {
    flushSync(() => {
      close();
      addStep(step, index, { branch });
    });
    document.querySelector(".form")?.querySelector<HTMLElement>(INPUTS)?.focus();
  };
  return (
    <Dialog title="Add a step" className="gallery" onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (found[0]) choose(found[0]);
        }}
      >
        <input
          type="text"
          aria-label="Find a step"
          placeholder="Find a step by name, by what it does, or by its name in FME or QGIS"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </form>
      <div className="scroll">
        {[...groups].map(([group, steps]) => (
          <section key={group}>
            <h3>{group}</h3>
            <div className="tiles">
              {steps.map((step) => (
                <Tile key={step.name} step={step} onChoose={() => choose(step)} />
              ))}
            </div>
          </section>
        ))}
        {found.length === 0 && (
          <Empty icon={SearchX} title="No step fits those words">
            <p>The Attributes and SQL steps can compute most other things.</p>
          </Empty>
        )}
      </div>
    </Dialog>
  );
}
