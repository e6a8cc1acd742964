import { ChevronDown, ChevronUp } from "lucide-react";
import { useState } from "react";
import { runAction } from "../actions";
import type { Problem } from "../model";
import { ProblemList, tally } from "./ProblemList";
import { select, useDraft } from "./store";

/** Goes to a problem's node, or to the flow's text if the canvas cannot show what is wrong. */
export function reveal({ node, field }: Problem): void {
  if (node && field !== "id" && useDraft.getState().flow.nodes.some(({ id }) => id === node)) {
    select({ nodes: [node] });
    runAction("reveal-selection");
  } else {
    runAction("edit-json");
  }
}

/** The list below the canvas. */
export function Problems() {
  const problems = useDraft((draft) => draft.problems);
  const [open, setOpen] = useState(true);
  if (problems.length === 0) return null;
  return (
    <section className="draft-problems" aria-label="Problems in the draft">
      <button type="button" className="draft-problems-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <strong>Problems</strong> <span className="grow muted">{tally(problems)}</span>
        {open ? <ChevronDown /> : <ChevronUp />}
      </button>
      {open && <ProblemList problems={problems} onPick={reveal} />}
    </section>
  );
}
