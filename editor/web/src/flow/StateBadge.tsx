import type { Schemas } from "../api/client";
import { Badge, type Tone } from "../ui/Notice";

type State = Schemas["Status"]["state"];

const tones: Record<State, Tone> = { Draft: "neutral", Running: "good", Paused: "warn", Stopped: "neutral", Failed: "bad" };

export function StateBadge({ state }: { state: State }) {
  return <Badge tone={tones[state]}>{state}</Badge>;
}
