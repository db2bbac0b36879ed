import { FileWarning, Trash } from "lucide-react";
import { useDocument } from "../document/store.ts";
import { YamlEditor } from "../document/YamlEditor.tsx";
import { iconOf } from "../flow/icons.ts";
import { ScopeContext, scopeOf } from "../forms/scope.ts";
import { canRemove, removeNode } from "../model/actions.ts";
import { EDITORS, useNode, usePipeline, useSelection } from "../model/selection.ts";
import { usePreview } from "../preview/store.ts";
import { Empty } from "../ui/Empty.tsx";
import { IconButton } from "../ui/IconButton.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { sharedAnchor } from "../yaml/tree.ts";
import { LayerForm, MappingForm } from "./LayerForm.tsx";
import { SettingsForm } from "./SettingsForm.tsx";
import { DerivedForm, SourceForm } from "./SourceForm.tsx";
import { RejectsForm, StepForm } from "./StepForm.tsx";

const FORMS = {
  settings: SettingsForm,
  source: SourceForm,
  derived: DerivedForm,
  step: StepForm,
  rejects: RejectsForm,
  mapping: MappingForm,
  layer: LayerForm,
};

const showYaml = () => useSelection.setState({ editor: "YAML" });

function NodeForm() {
  const pipeline = usePipeline();
  const node = useNode();
  const parts = usePreview((state) => state.parts);
  const anchor = useDocument((state) => sharedAnchor(state.tree, node.path));
  const Form = FORMS[node.kind];
  return (
    <ScopeContext value={scopeOf(pipeline, node, parts)}>
      <div key={`${node.kind} ${node.path} ${node.type?.name}`} className="fields form scroll">
        {anchor && (
          <p className="note">
            This is shared through the anchor &{anchor}, so a change shows wherever that is used.
          </p>
        )}
        <Form node={node} pipeline={pipeline} />
      </div>
    </ScopeContext>
  );
}

export function Inspector() {
  const node = useNode();
  const editor = useSelection((state) => state.editor);
  const broken = useDocument((state) => state.tree.broken || state.tree.text !== state.text);
  const Icon = iconOf(node);
  return (
    <section className="pane" aria-label="Inspector">
      <div className="bar">
        <Icon className="muted" />
        <h2 className="grow clip">{node.title}</h2>
        {canRemove(node) && (
          <IconButton
            icon={Trash}
            label={`Delete ${node.title}`}
            onClick={() => removeNode(node)}
          />
        )}
        <Tabs
          label="Editor"
          names={EDITORS}
          current={editor}
          onChange={(name) => useSelection.setState({ editor: name })}
        />
      </div>
      {editor === "YAML" ? (
        <YamlEditor />
      ) : broken ? (
        <Empty icon={FileWarning} title="The YAML is not well-formed">
          <p>The forms come back once that is mended.</p>
          <button type="button" className="button" onClick={showYaml}>
            Show the YAML
          </button>
        </Empty>
      ) : (
        <NodeForm />
      )}
    </section>
  );
}
