import { Toast } from "radix-ui";
import { create } from "zustand";
import { Notice, type Tone } from "./Notice";

const useShown = create<{ shown: { text: string; tone: Tone }[] }>(() => ({ shown: [] }));

function hide(text: string): void {
  useShown.setState(({ shown }) => ({ shown: shown.filter((other) => other.text !== text) }));
}

/** Tells of something for a few seconds. */
export function toast(text: string, tone: Tone = "good"): void {
  hide(text);
  useShown.setState(({ shown }) => ({ shown: [...shown.slice(-2), { text, tone }] }));
}

export function Toasts() {
  const { shown } = useShown();
  return (
    <Toast.Provider>
      {shown.map(({ text, tone }) => (
        <Toast.Root key={text} className="toast" duration={tone === "bad" ? 8000 : 4000} onOpenChange={() => hide(text)}>
          <Notice tone={tone}>{text}</Notice>
        </Toast.Root>
      ))}
      <Toast.Viewport className="toasts" />
    </Toast.Provider>
  );
}
