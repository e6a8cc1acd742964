import type { ReactNode } from "react";
import { create } from "zustand";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

interface Question {
  title: string;
  /** Says how much will be destroyed. */
  text: ReactNode;
  /** The label of the button that goes ahead. */
  action: string;
}

const useAsked = create<{ asked?: Question & { answer: (yes: boolean) => void } }>(() => ({}));

/** Asks before something that cannot be undone. */
export function confirm(question: Question): Promise<boolean> {
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      useAsked.setState({ asked: undefined });
      resolve(yes);
    };
    useAsked.setState({ asked: { ...question, answer } });
  });
}

export function Confirmations() {
  const { asked } = useAsked();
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
    </Dialog>
  );
}
