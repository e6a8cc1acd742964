import { Command, Ellipsis, FlaskConical, ListChecks, Redo2, Rocket, Undo2 } from "lucide-react";
import { useStore } from "zustand";
import { Button, IconButton } from "../../ui/Button";
import { Menu, MenuItem, MenuLine } from "../../ui/Menu";
import { useTitle } from "../../ui/Page";
import { useMay } from "../../ui/permissions";
import { runAction, useOffered } from "../actions";
import { StateBadge } from "../StateBadge";
import { useLive } from "../watch/store";
import { SaveState } from "./SaveState";
import { rename } from "./SettingsDialog";
import type { Saver } from "./saver";
import { useDraft } from "./store";

const useAction = (id: string) => useOffered(({ actions }) => actions.find((action) => action.id === id));

export function Toolbar({ saver }: { saver: Saver }) {
  const mayOperate = useMay("subscriptions.operate");
  const canUndo = useStore(useDraft.temporal, ({ pastStates }) => pastStates.length > 0);
  const canRedo = useStore(useDraft.temporal, ({ futureStates }) => futureStates.length > 0);
  const state = useLive(({ status }) => status?.state);
  const revision = useLive(({ status }) => status?.revision ?? 0);
  return (
    <div className="flow-toolbar">
      <Name id={saver.id} />
      {state && <StateBadge state={state} />}
      {revision > 0 && (
        <Button look="quiet" onClick={() => runAction("revisions")}>
          Revision {revision}
        </Button>
      )}
      <span className="grow" />
      <SaveState saver={saver} />
      <IconButton needs="subscriptions.edit" label="Undo" icon={Undo2} disabled={!canUndo} onClick={() => runAction("undo")} />
      <IconButton needs="subscriptions.edit" label="Redo" icon={Redo2} disabled={!canRedo} onClick={() => runAction("redo")} />
      <IconButton label="Commands" icon={Command} onClick={() => runAction("commands")} />
      <span className="flow-toolbar-line" />
      {mayOperate && state && state !== "Draft" && (
        <>
          <ActionButton id={state === "Running" ? "pause-flow" : "resume-flow"} />
          <ActionButton id="stop-flow" disabled={state === "Stopped"} />
          <span className="flow-toolbar-line" />
        </>
      )}
      <Button needs="subscriptions.edit" icon={FlaskConical} onClick={() => runAction("try")}>
        Try it
      </Button>
      <Button needs="subscriptions.edit" icon={ListChecks} onClick={() => runAction("tests")}>
        Tests
      </Button>
      <Button needs="subscriptions.deploy" look="primary" icon={Rocket} onClick={() => runAction("deploy")}>
        Deploy
      </Button>
      <Menu trigger={<Button look="quiet" className="square" icon={Ellipsis} aria-label="Flow menu" />}>
        <ActionItem id="flow-settings" />
        <ActionItem id="revisions" />
        <ActionItem id="flow-state" />
        <ActionItem id="edit-json" />
        <MenuLine />
        <ActionItem id="import" />
        <ActionItem id="export" />
        <MenuLine />
        <ActionItem id="delete-flow" danger />
      </Menu>
    </div>
  );
}

function Name({ id }: { id: string }) {
  const name = useDraft(({ flow }) => flow.name);
  useTitle(name || id);
  return (
    <>
      <h1 className="unseen">{name || id}</h1>
      <input
        className="input flow-name"
        aria-label="Flow name"
        placeholder="Name this flow"
        value={name}
        readOnly={!useMay("subscriptions.edit")}
        onChange={({ target }) => rename(target.value)}
        onKeyDown={({ key, currentTarget }) => (key === "Enter" || key === "Escape") && currentTarget.blur()}
      />
    </>
  );
}

function ActionButton({ id, disabled }: { id: string; disabled?: boolean }) {
  const action = useAction(id);
  return action?.icon && <IconButton label={action.title} icon={action.icon} disabled={disabled} onClick={() => runAction(id)} />;
}

function ActionItem({ id, danger }: { id: string; danger?: boolean }) {
  const action = useAction(id);
  return (
    action && (
      <MenuItem label={action.title} icon={action.icon} needs={action.needs} danger={danger} onSelect={() => runAction(id)} />
    )
  );
}
