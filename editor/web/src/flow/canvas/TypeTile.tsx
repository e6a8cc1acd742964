import type { Tone } from "../../ui/Notice";
import type { NodeType } from "../model";
import { NodeIcon } from "../NodeIcon";

const tones: Record<string, Tone> = { Sources: "good", Reliability: "warn", Destinations: "accent" };

export const toneOf = (type: NodeType | undefined): Tone => tones[type?.group ?? ""] ?? "neutral";

/** A type's icon on the colour of its group. */
export function TypeTile({ type }: { type: NodeType | undefined }) {
  return (
    <span className={`type-tile tone-${toneOf(type)}`}>
      <NodeIcon name={type?.icon} />
    </span>
  );
}
