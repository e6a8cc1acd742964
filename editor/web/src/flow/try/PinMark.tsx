import { Check } from "lucide-react";
import { counted } from "../../ui/format";
import { showStep, useTried } from "./store";

/** Marks an output pin that the last try reached. Each press opens the next record that crossed it. */
export function PinMark({ node, pin }: { node: string; pin: string }) {
  const steps = useTried(({ atPin }) => atPin.get(`${node}.${pin}`));
  const shown = useTried((tried) => steps?.includes(tried.shown));
  if (!steps) return null;
  const label = `${counted(steps.length, "record")} at ${node}.${pin} in the last try`;
  return (
    <button
      type="button"
      className="pin-mark nodrag nopan"
      aria-label={label}
      title={label}
      aria-pressed={shown}
      onClick={(event) => {
        event.stopPropagation();
        showStep(steps[(steps.indexOf(useTried.getState().shown) + 1) % steps.length] ?? 0);
      }}
    >
      <Check />
      {steps.length}
    </button>
  );
}
