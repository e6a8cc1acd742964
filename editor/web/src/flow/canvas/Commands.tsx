import { Command, Dot } from "lucide-react";
import { useEffect, useMemo } from "react";
import { type Action, isEnabled, isPressed, keysText, useActions, useOffered } from "../actions";
import { useNodeTypes } from "../nodeTypes";
import type { Choice } from "./choices";
import { isControl, isInDialog, isOnCanvas, isTyping } from "./focus";
import { Picker, pick } from "./Picker";
import { goToChoices } from "./picks";
import { useView } from "./view";

function runKeys(event: KeyboardEvent): void {
  const { target } = event;
  if (event.defaultPrevented || event.isComposing || isInDialog(target)) return;
  const plainKey = !event.ctrlKey && !event.metaKey;
  if (plainKey && (event.key === "Enter" || event.key === " ") && isControl(target)) return;
  const action = useOffered
    .getState()
    .actions.filter(({ keys, browserKeys }) => !browserKeys && keys?.some((key) => isPressed(key, event)))
    .filter(({ whileTyping, onCanvas }) => (whileTyping || !isTyping(target)) && (!onCanvas || isOnCanvas(target)))
    .find(isEnabled);
  if (!action) return;
  event.preventDefault();
  action.run();
}

/** The offered actions that are wanted and can run now. */
export function actionChoices(wanted: (action: Action) => boolean): Choice[] {
  return useOffered
    .getState()
    .actions.filter((action) => wanted(action) && isEnabled(action))
    .map(({ id, title, icon: Icon = Dot, keys, run }) => ({
      id,
      title,
      icon: <Icon />,
      keys: keys?.[0] && keysText(keys[0]),
      run,
    }));
}

/** Binds the keys of every offered action, and lists the actions and the nodes in the command palette. */
export function Commands() {
  const types = useNodeTypes();
  const view = useView();
  const actions = useMemo((): Action[] => {
    const inGroup = (group: string, choices: Choice[]) => choices.map((choice) => ({ ...choice, group }));
    const run = (): void => {
      const ofFlow = actionChoices(({ id, onCanvas }) => !onCanvas && id !== "commands");
      const ofCanvas = actionChoices(({ onCanvas }) => !!onCanvas);
      pick("Type a command or a node", [
        ...inGroup("Flow", ofFlow),
        ...inGroup("Canvas", ofCanvas),
        ...inGroup("Go to node", goToChoices(types, view)),
      ]);
    };
    return [{ id: "commands", title: "Commands", icon: Command, keys: ["Mod+K"], whileTyping: true, run }];
  }, [types, view]);
  useActions(actions);
  useEffect(() => {
    addEventListener("keydown", runKeys);
    return () => removeEventListener("keydown", runKeys);
  }, []);
  return <Picker />;
}
