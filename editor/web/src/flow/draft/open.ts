import { queryClient } from "../../api/client";
import { may } from "../../ui/permissions";
import { toast } from "../../ui/toast";
import { nodeTypesQuery } from "../nodeTypes";
import { takeBackup } from "./backup";
import { findDraft } from "./calls";
import { Saver } from "./saver";
import { amend, edit, select, useDraft } from "./store";

/** The savers of the open flow, and of flows that were left with something unsaved. */
const savers = new Map<string, Saver>();

/** Saves what is unsaved of a flow, for a call that works on the server's draft. It throws if that fails. */
export async function saveDraft(id: string): Promise<void> {
  await savers.get(id)?.saved();
}

/** Loads a draft with the edits that an earlier visit could not save. It gives null if there is no such flow. */
export async function loadDraft(id: string): Promise<Saver | null> {
  const working = savers.get(id);
  if (working?.now.unsaved) return working;
  const [stored, types] = await Promise.all([findDraft(id), queryClient.ensureQueryData(nodeTypesQuery)]);
  const backup = may("subscriptions.edit") ? takeBackup(id) : undefined;
  const start = stored ?? (backup && { text: backup.text, tag: "" });
  if (!start) return null;
  const saver = new Saver(id, types, start, backup);
  savers.set(id, saver);
  if (backup) {
    await saver.sync({ look: true });
    if (backup.lacksCredentials)
      toast("Your unsaved changes are back. Check the credentials that you typed: a browser never keeps those.", "warn");
  }
  return saver;
}

/** Makes a saver's flow the open one, until the function that it gives is called. */
export function showDraft(saver: Saver): () => void {
  amend(() => saver.now.flow);
  select({});
  useDraft.setState({ problems: saver.now.problems });
  useDraft.temporal.getState().clear();

  const stopSaving = useDraft.subscribe(({ flow }, before) => flow !== before.flow && saver.change(useDraft.getState().flow));
  const stopShowing = saver.state.subscribe((_, before) => {
    const { flow, problems, followed } = saver.now;
    // Another version is a step of undo, so that nothing that was on the page is out of reach.
    if (flow !== useDraft.getState().flow)
      (followed === before.followed || !may("subscriptions.edit") ? amend : edit)(() => flow);
    if (problems !== useDraft.getState().problems) useDraft.setState({ problems });
  });

  const listening = new AbortController();
  const { signal } = listening;
  const refresh = (): void => void saver.sync().then(() => saver.checkProblems());
  addEventListener("focus", refresh, { signal });
  addEventListener("online", refresh, { signal });
  document.addEventListener("visibilitychange", () => (saver.now.unsaved || !document.hidden) && saver.sync(), { signal });
  saver.watched = true;
  void saver.checkProblems();
  void saver.sync();

  return () => {
    listening.abort();
    stopSaving();
    stopShowing();
    saver.watched = false;
    if (!saver.now.unsaved) return;
    void saver.sync().then(() => {
      if (saver.now.unsaved) toast(`Your changes to ${saver.now.flow.name} are not saved yet. This browser keeps them.`, "warn");
    });
  };
}

function backUpAll(event: Event): void {
  for (const saver of savers.values()) {
    saver.backUp();
    if (saver.now.atRisk) event.preventDefault();
  }
}

addEventListener("beforeunload", backUpAll);
addEventListener("pagehide", backUpAll);
