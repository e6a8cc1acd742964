import { Check, CloudOff, Eye, LoaderCircle } from "lucide-react";
import { useMemo, useState } from "react";
import { useLocation } from "wouter";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/Notice";
import { useMay } from "../../ui/permissions";
import { Changes } from "./Changes";
import { readFlow } from "./file";
import type { Saver } from "./saver";

export function SaveState({ saver }: { saver: Saver }) {
  const mayEdit = useMay("subscriptions.edit");
  const state = useStore(saver.state, ({ unsaved, theirs, deleted, failure }) => {
    if (!mayEdit) return "Read-only";
    if (theirs || deleted || (unsaved && failure)) return "Not saved";
    return unsaved ? "Saving…" : "Saved";
  });
  const icon = {
    "Read-only": <Eye />,
    Saved: <Check />,
    "Saving…": <LoaderCircle className="spin" />,
    "Not saved": <CloudOff />,
  }[state];
  return (
    <span className={`save-state tone-${state === "Not saved" ? "warn" : "neutral"}`} role="status" aria-label="Draft">
      {icon}
      {state}
    </span>
  );
}

/** Says why the draft is not saved, and what can be done. */
export function SaveBanner({ saver }: { saver: Saver }) {
  const mayEdit = useMay("subscriptions.edit");
  const { theirs, deleted, failure, atRisk, unsaved } = useStore(
    saver.state,
    useShallow(({ theirs, deleted, failure, atRisk, unsaved }) => ({
      theirs,
      deleted,
      atRisk,
      unsaved,
      failure: unsaved && failure,
    })),
  );
  if (!mayEdit) {
    if (deleted) return <Notice tone="bad">This flow was deleted.</Notice>;
    return unsaved && <Notice tone="warn">Your role no longer lets you edit flows, so your last changes are not saved.</Notice>;
  }
  if (theirs) return <Conflict saver={saver} theirs={theirs.text} />;
  if (deleted) return <Deleted saver={saver} />;
  if (!failure) return null;
  if (failure.refused)
    return <Notice tone="bad">The draft cannot be saved like this; undo your last change. {failure.message}</Notice>;
  return (
    <Notice tone="warn">
      Your changes will be saved as soon as the server takes them.{" "}
      {atRisk ? "Keep this tab open until then, as the browser cannot keep all of them." : "Until then this browser keeps them."}
    </Notice>
  );
}

function Deleted({ saver }: { saver: Saver }) {
  const [, navigate] = useLocation();
  const discard = (): void => {
    saver.discard();
    navigate("/flows");
  };
  const actions = (
    <>
      <Button onClick={discard}>Discard it</Button>
      <Button onClick={() => saver.keepMine()}>Save it again</Button>
    </>
  );
  return (
    <Notice tone="bad" actions={actions}>
      This flow was deleted elsewhere. What you see here is its only copy.
    </Notice>
  );
}

function Conflict({ saver, theirs }: { saver: Saver; theirs: string }) {
  const [comparing, setComparing] = useState(false);
  const theirFlow = useMemo(() => readFlow(theirs), [theirs]);
  const choices = (
    <>
      <Button onClick={() => saver.takeTheirs()}>Take theirs</Button>
      <Button onClick={() => saver.keepMine()}>Keep mine</Button>
    </>
  );
  const actions = (
    <>
      <Button onClick={() => setComparing(true)}>See the difference</Button>
      {choices}
    </>
  );
  return (
    <>
      <Notice tone="bad" actions={actions}>
        This flow was changed elsewhere while you edited it. Your changes are not saved until you choose.
      </Notice>
      {comparing && (
        <Dialog title="Their version and yours" shape="wide" footer={choices} onClose={() => setComparing(false)}>
          <p className="muted">Keeping yours makes these changes to theirs. Taking theirs can be undone.</p>
          <Changes before={theirFlow} after={saver.now.flow} same="The two differ only in the order of their parts." />
        </Dialog>
      )}
    </>
  );
}
