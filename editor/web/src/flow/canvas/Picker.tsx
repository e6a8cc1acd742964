import { Dialog } from "radix-ui";
import { useEffect } from "react";
import { flushSync } from "react-dom";
import { create } from "zustand";
import type { Point } from "../model";
import { ChoiceList } from "./ChoiceList";
import type { Choice } from "./choices";

interface Picking {
  label: string;
  choices: Choice[];
  /** The point of the window at which it opens. */
  at?: Point;
  opener: Element | null;
}

const usePicking = create<{ picking?: Picking }>(() => ({}));

/** Asks the user to pick one of a list by typing. */
export function pick(label: string, choices: Choice[], at?: Point): void {
  usePicking.setState({ picking: { label, choices, at, opener: document.activeElement } });
}

export function Picker() {
  const { picking } = usePicking();
  useEffect(() => () => usePicking.setState({ picking: undefined }), []);
  if (!picking) return null;
  const { label, choices, at, opener } = picking;
  // It is gone before the choice runs, which may move the focus or open another dialog.
  const close = (choice?: Choice): void => {
    flushSync(() => usePicking.setState({ picking: undefined }));
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    choice?.run();
  };
  const style = at && { left: `min(${at[0]}px, 100vw - 392px)`, top: `min(${at[1]}px, 100vh - 372px)` };
  return (
    <Dialog.Root open onOpenChange={() => close()}>
      <Dialog.Portal>
        <Dialog.Overlay className={at ? "overlay clear" : "overlay"} />
        <Dialog.Content
          className={at ? "picker at-pointer" : "picker"}
          style={style}
          aria-describedby={undefined}
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          <Dialog.Title className="unseen">{label}</Dialog.Title>
          <ChoiceList label={label} choices={choices} onChoose={close} />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
