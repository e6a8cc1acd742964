import { useMemo } from "react";
import { useDraft } from "../draft/store";
import { endOf } from "../model";
import { useWireSamples } from "../watch/samples";
import { useTried } from "./store";

/** A record, with its payload and meta as text. `error` is JSON, and is there behind a failure pin. */
export interface Sample {
  payload: string;
  meta: string;
  error?: string;
}

/** A record as it enters a node, or leaves a source: from the last try, else from the running flow. */
export function useSample(node: string): Sample | undefined {
  const wires = useDraft(({ flow }) => flow.wires);
  const incoming = wires.filter((wire) => endOf(wire.to).node === node);
  const pins = incoming.length > 0 ? incoming.map((wire) => wire.from) : [`${node}.Output`];
  const tried = useTried(({ result, atPin }) =>
    [`${node}.Input`, ...pins]
      .flatMap((pin) => atPin.get(pin) ?? [])
      .map((index) => result?.steps[index])
      .find((step) => !step?.record?.truncated),
  );
  const watched = incoming[0] ?? wires.find((wire) => endOf(wire.from).node === node);
  // The oldest that is kept changes least often, so a result does not flicker while the user types.
  const seen = useWireSamples(tried ? undefined : watched).samples.findLast((sample) => !sample.truncated);
  const { payload, meta } = tried?.record ?? seen ?? {};
  const failure = tried ? tried.error : seen?.error;
  const error = typeof failure === "object" ? JSON.stringify(failure) : failure;
  return useMemo(() => (payload === undefined ? undefined : { payload, meta: meta || "{}", error }), [payload, meta, error]);
}
