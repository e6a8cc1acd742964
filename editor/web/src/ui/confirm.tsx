import type { ReactNode } from "react";
import { create } from "zustand";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { ReasonField } from "./ReasonField";

interface Question {
  title: string;
  /** Says how much will be destroyed. */
  text: ReactNode;
  /** The label of the button that goes ahead. */
  action: string;
}

/** `reason` is undefined if none is asked for. */
const useAsked = create<{ asked?: Question & { answer: (yes: boolean) => void }; reason?: string }>(() => ({}));

function ask(question: Question, reason?: string): Promise<boolean> {
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      useAsked.setState({ asked: undefined });
      resolve(yes);
    };
    useAsked.setState({ asked: { ...question, answer }, reason });
  });
}

/** Asks before something that cannot be undone. */
export const confirm = (question: Question): Promise<boolean> => ask(question);

/** Also asks why, for the audit trail. The reason may be empty; a refusal gives undefined. */
export async function confirmWithReason(question: Question): Promise<string | undefined> {
  return (await ask(question, "")) ? useAsked.getState().reason : undefined;
}

export function Confirmations() {
  const { asked, reason } = useAsked();
  if (!asked) return null;
  const footer = (
    <>
      <Button onClick={() => asked.answer(false)}>Cancel</Button>
      <Button look="danger" onClick={() => asked.answer(true)}>
        {asked.action}
      </Button>
    </>
  );
  return (
    <Dialog title={asked.title} footer={footer} onClose={() => asked.answer(false)}>
      <div>{asked.text}</div>
      {reason !== undefined && <ReasonField value={reason} onChange={(text) => useAsked.setState({ reason: text })} />}
    </Dialog>
  );
}
