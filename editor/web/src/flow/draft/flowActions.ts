import {
  Braces,
  Download,
  History,
  ListChecks,
  Pause,
  Play,
  Redo2,
  Rocket,
  Save,
  Settings2,
  Square,
  Trash2,
  Undo2,
  Upload,
  Variable,
} from "lucide-react";
import { api } from "../../api/client";
import { saveFile } from "../../ui/saveFile";
import { toast } from "../../ui/toast";
import { setParams } from "../../ui/useParam";
import type { Action } from "../actions";
import { useLive } from "../watch/store";
import { getDraft } from "./calls";
import type { Saver } from "./saver";
import { useDraft } from "./store";

export type DialogName = "deploy" | "settings" | "json" | "import" | "delete";

const tellingFailure = (work: () => Promise<unknown>) => (): void =>
  void work().catch((error: Error) => toast(error.message, "bad"));

async function exportFlow(saver: Saver): Promise<void> {
  await saver.saved();
  const { text } = await getDraft(saver.id);
  saveFile(`${saver.id}.json`, new Blob([text], { type: "application/json" }));
}

/** All that can be done to the flow as a whole. */
export function flowActions(saver: Saver, show: (dialog: DialogName) => void): Action[] {
  const history = useDraft.temporal.getState;
  const control = (verb: "pause" | "resume" | "stop", from: string[]) => ({
    id: `${verb}-flow`,
    needs: "subscriptions.operate" as const,
    enabled: () => from.includes(useLive.getState().status?.state ?? ""),
    run: tellingFailure(() => api.POST(`/api/flows/{id}/${verb}`, { params: { path: { id: saver.id } } })),
  });
  return [
    {
      id: "undo",
      needs: "subscriptions.edit",
      title: "Undo",
      icon: Undo2,
      keys: ["Mod+Z"],
      enabled: () => history().pastStates.length > 0,
      run: () => history().undo(),
    },
    {
      id: "redo",
      needs: "subscriptions.edit",
      title: "Redo",
      icon: Redo2,
      keys: ["Mod+Shift+Z", "Mod+Y"],
      enabled: () => history().futureStates.length > 0,
      run: () => history().redo(),
    },
    {
      id: "save",
      needs: "subscriptions.edit",
      title: "Save now",
      icon: Save,
      keys: ["Mod+S"],
      whileTyping: true,
      run: tellingFailure(() => saver.saved()),
    },
    {
      id: "deploy",
      needs: "subscriptions.deploy",
      title: "Deploy",
      icon: Rocket,
      keys: ["Mod+Shift+Enter"],
      whileTyping: true,
      run: () => show("deploy"),
    },
    { ...control("pause", ["Running"]), title: "Pause flow", icon: Pause },
    { ...control("resume", ["Paused", "Stopped", "Failed"]), title: "Resume flow", icon: Play },
    { ...control("stop", ["Running", "Paused", "Failed"]), title: "Stop flow", icon: Square },
    { id: "flow-settings", needs: "subscriptions.edit", title: "Flow settings", icon: Settings2, run: () => show("settings") },
    { id: "tests", needs: "subscriptions.edit", title: "Tests", icon: ListChecks, run: () => setParams({ tests: "1" }) },
    { id: "revisions", title: "Revisions", icon: History, run: () => setParams({ revision: "latest" }) },
    { id: "flow-state", needs: "payloads.view", title: "State", icon: Variable, run: () => setParams({ state: "open" }) },
    { id: "edit-json", needs: "subscriptions.edit", title: "Edit as JSON", icon: Braces, run: () => show("json") },
    { id: "import", needs: "subscriptions.edit", title: "Import", icon: Upload, run: () => show("import") },
    { id: "export", title: "Export", icon: Download, run: tellingFailure(() => exportFlow(saver)) },
    { id: "delete-flow", needs: "subscriptions.edit", title: "Delete flow", icon: Trash2, run: () => show("delete") },
  ];
}
