import { ChevronDown, Plus } from "lucide-react";
import { useState } from "react";
import { useDocument } from "../document/store.ts";
import { addPipeline } from "../model/actions.ts";
import { nodesOf, pipelinesOf } from "../model/pipeline.ts";
import { select, usePipeline } from "../model/selection.ts";
import { ProblemIcon } from "../problems/ProblemNote.tsx";
import { useProblems, worst } from "../problems/problems.ts";
import { Menu } from "../ui/Popover.tsx";
import { count, matches } from "../ui/words.ts";
import { asText } from "../yaml/tree.ts";

function Choices({ close }: { close: () => void }) {
  const [search, setSearch] = useState("");
  const current = usePipeline();
  const problems = useProblems();
  const found = pipelinesOf(useDocument((state) => state.tree)).filter(({ name, value }) =>
    matches(search, name, asText(value.description)),
  );
  const choose = (index: number) => {
    select("", index);
    close();
  };
  return (
    <div className="menu">
      <input
        type="search"
        aria-label="Find a pipeline"
        placeholder="Find a pipeline"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyUp={(event) => event.key === "Enter" && search && found[0] && choose(found[0].index)}
      />
      <div className="scroll">
        {found.map((pipeline) => {
          const problem = worst(problems.filter((one) => one.pipeline === pipeline.index));
          return (
            <button
              key={pipeline.index}
              type="button"
              aria-current={pipeline === current}
              onClick={() => choose(pipeline.index)}
            >
              <span className="grow clip">{pipeline.name}</span>
              {problem && <ProblemIcon severity={problem.severity} />}
              <small>{count(nodesOf(pipeline, "step").length, "step")}</small>
            </button>
          );
        })}
      </div>
      <hr />
      <button
        type="button"
        onClick={() => {
          addPipeline();
          close();
        }}
      >
        <Plus /> New pipeline
      </button>
    </div>
  );
}

export function PipelineMenu() {
  const { name, index } = usePipeline();
  const total = useDocument((state) => pipelinesOf(state.tree).length);
  const face = (
    <>
      <strong className="clip">{name}</strong>
      {total > 1 && <small>{`${index + 1}/${total}`}</small>}
      <ChevronDown />
    </>
  );
  return (
    <Menu label="Pipelines" face={face} className="button quiet shrink" id="pipelines">
      {(close) => <Choices close={close} />}
    </Menu>
  );
}
