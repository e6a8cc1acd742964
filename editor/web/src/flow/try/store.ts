import { create } from "zustand";
import type { Schemas } from "../../api/client";
import { setParams } from "../../ui/useParam";

export type Step = Schemas["Step"];

interface Tried {
  /** The open flow's last try. */
  result?: Schemas["TryResult"];
  /** The indexes of the steps that reached each pin, by "node.Pin". */
  atPin: ReadonlyMap<string, number[]>;
  /** The index of the step whose record is shown. */
  shown: number;
}

export const useTried = create<Tried>(() => ({ atPin: new Map(), shown: 0 }));

export function setResult(result: Schemas["TryResult"] | undefined): void {
  const steps = result?.steps ?? [];
  const atPin = new Map<string, number[]>();
  for (const [index, { node, pin }] of steps.entries()) {
    if (pin) atPin.set(`${node}.${pin}`, [...(atPin.get(`${node}.${pin}`) ?? []), index]);
  }
  useTried.setState({
    result,
    atPin,
    shown: Math.max(
      steps.findLastIndex((step) => step.record),
      0,
    ),
  });
}

export function showStep(index: number): void {
  useTried.setState({ shown: index });
  setParams({ try: "1" });
}
