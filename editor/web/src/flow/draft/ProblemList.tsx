import "./draft.css";
import { CircleAlert, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { ApiError } from "../../api/client";
import { Button } from "../../ui/Button";
import { count, counted } from "../../ui/format";
import type { Problem } from "../model";

const pageSize = 200;

export const problemsOf = (error: Error | null): Problem[] | undefined =>
  error instanceof ApiError ? error.failure.errors : undefined;

/** "2 errors, 1 warning" */
export function tally(problems: Problem[]): string {
  const warnings = problems.filter(({ warning }) => warning).length;
  const errors = problems.length - warnings;
  return [errors && counted(errors, "error"), warnings && counted(warnings, "warning")].filter(Boolean).join(", ");
}

interface ProblemListProps {
  problems: Problem[];
  /** Lines mean something only beside a file. */
  lines?: boolean;
  onPick?: (problem: Problem) => void;
}

export function ProblemList({ problems, lines, onPick }: ProblemListProps) {
  const [shown, setShown] = useState(pageSize);
  const Row = onPick ? "button" : "div";
  return (
    <ul className="problem-list" aria-label="Problems" tabIndex={onPick ? undefined : 0}>
      {problems.slice(0, shown).map((problem, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: problems have no identity, and can repeat
        <li key={at}>
          <Row className="problem-row" {...(onPick && { type: "button", onClick: () => onPick(problem) })}>
            {problem.warning ? (
              <TriangleAlert className="tone-warn" role="img" aria-label="Warning" />
            ) : (
              <CircleAlert className="tone-bad" role="img" aria-label="Error" />
            )}
            {lines && problem.line && <span className="problem-line muted number">Line {problem.line}</span>}{" "}
            <span className="grow">
              {(problem.node || problem.field) && <code>{[problem.node, problem.field].filter(Boolean).join(".")}</code>}{" "}
              {problem.message}
            </span>
          </Row>
        </li>
      ))}
      {problems.length > shown && (
        <li>
          <Button look="quiet" onClick={() => setShown(shown + pageSize)}>
            Show more ({count(problems.length - shown)} left)
          </Button>
        </li>
      )}
    </ul>
  );
}
