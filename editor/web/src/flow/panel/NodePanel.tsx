import { useState } from "react";
import { isObject } from "../../api/json";
import { Form } from "../../form/Form";
import { ProblemLines, ProblemNotices } from "../../form/notes";
import { Suggest } from "../../pages/policies/suggest/Suggest";
import { Editable } from "../../ui/access";
import { Field } from "../../ui/Field";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { useMay } from "../../ui/permissions";
import { editNode, useDraft } from "../draft/store";
import { type FlowNode, type NodeType, type Problem, titleOf } from "../model";
import { NodeIcon } from "../NodeIcon";
import { useNodeTypes } from "../nodeTypes";
import { useSample } from "../try/sample";
import { NodeActivity } from "../watch/NodeActivity";
import { useLive } from "../watch/store";
import { ConnectionTest } from "./ConnectionTest";
import { configure, refuseId, refusePinName, renameNode } from "./edits";
import { Body, Head } from "./frame";
import { NodeHelp } from "./NodeHelp";

interface NodeProps {
  node: FlowNode;
  /** The node's id when it was selected. */
  firstId: string;
  onRename: (id: string) => void;
}

export function NodePanel({ node, firstId, onRename }: NodeProps) {
  const type = useNodeTypes().get(node.type);
  const problems = useDraft((draft) => draft.problems).filter((problem) => problem.node === node.id);
  const mayEdit = useMay("subscriptions.edit");
  const ofId = problems.filter(({ field }) => field === "id");
  const others = problems.filter(({ field }) => field !== "id");
  const write = (key: "name" | "notes", text: string): void =>
    editNode(node.id, (current) => ({ ...current, [key]: text || undefined }), `${node.id}/${key}`);
  return (
    <>
      <Head
        icon={<NodeIcon name={type?.icon} />}
        detail={node.name && type ? `${type.title}. ${type.summary}` : (type?.summary ?? "")}
      >
        <h2 className="unseen">{titleOf(node, type)}</h2>
        <input
          className="panel-name"
          aria-label="Node name"
          title="Give this node a name"
          autoComplete="off"
          placeholder={type?.title ?? node.type}
          value={node.name ?? ""}
          readOnly={!mayEdit}
          onChange={(event) => write("name", event.target.value)}
        />
      </Head>
      <Body>
        <div className="panel-part">{type && <NodeActivity node={node.id} type={type} />}</div>
        <div className="panel-part stack">
          <Editable needs="subscriptions.edit">
            {mayEdit && type?.traits.testable && <ConnectionTest node={node} />}
            {type ? <NodeForm node={node} type={type} problems={others} /> : <ProblemNotices problems={others} />}
            {type?.fields.length === 0 && <p className="muted">This node has no settings.</p>}
            {mayEdit && (node.type === "policy" || node.type === "retry") && <Suggest node={node} />}
          </Editable>
        </div>
        <div className="panel-part stack">
          <Editable needs="subscriptions.edit">
            <IdField node={node} firstId={firstId} problems={ofId} onRename={onRename} />
            <Field label="Notes">
              {(control) => (
                <textarea
                  {...control}
                  className="input panel-notes"
                  placeholder="For whoever works on this flow next"
                  value={node.notes ?? ""}
                  onChange={(event) => write("notes", event.target.value)}
                />
              )}
            </Field>
          </Editable>
        </div>
        {type && <NodeHelp node={node} type={type} />}
      </Body>
    </>
  );
}

function NodeForm({ node, type, problems }: { node: FlowNode; type: NodeType; problems: Problem[] }) {
  const flow = useDraft((draft) => draft.flow.id);
  return (
    <Form
      id={`${flow}/${node.id}`}
      fields={type.fields}
      value={node.config ?? {}}
      problems={problems}
      sample={useSample(node.id)}
      noSample="No sample yet. Send one through Try it to see the result and complete its fields."
      flow={{ id: flow, stateKeys }}
      readsSecrets={type.traits.connects}
      refuse={(path, text) => refusePinName(node, type, path, text)}
      onChange={(config, typedAt) => configure(node, type, config, typedAt)}
    />
  );
}

function stateKeys(): string[] {
  const { nodes } = useDraft.getState().flow;
  const paths = nodes.flatMap(({ type, config }) =>
    type === "set-state" && isObject(config?.Values) ? Object.keys(config.Values) : [],
  );
  return paths.map((path) => path.replace(/[.[].*/, ""));
}

function IdField({ node, firstId, problems, onRename }: NodeProps & { problems: Problem[] }) {
  const [typed, setTyped] = useState<string>();
  const text = typed ?? node.id;
  const refusal = text === node.id ? undefined : refuseId(text);
  const waiting = useLive(({ status }) => status?.nodes[firstId]?.waiting ?? 0);
  const finish = (): void => {
    if (refusal) return;
    setTyped(undefined);
    if (text === node.id) return;
    onRename(text);
    renameNode(node.id, text);
  };
  return (
    <>
      <Field
        label="Node id"
        help="Names the node in the flow file, logs and dead letters."
        error={refusal ?? (problems.length > 0 && <ProblemLines problems={problems} path="id" />)}
      >
        {(control) => (
          <input
            {...control}
            className="input mono"
            spellCheck={false}
            autoComplete="off"
            value={text}
            onChange={(event) => setTyped(event.target.value)}
            onBlur={finish}
            onKeyDown={(event) => event.key === "Enter" && finish()}
          />
        )}
      </Field>
      {waiting > 0 && text !== firstId && (
        <Notice tone="warn">
          {counted(waiting, "record waits", "records wait")} under the id <code>{firstId}</code>. A new id does not take waiting
          records along: the next deploy asks what becomes of them.
        </Notice>
      )}
    </>
  );
}
