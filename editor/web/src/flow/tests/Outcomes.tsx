import { CircleCheck, CircleX } from "lucide-react";
import type { Schemas } from "../../api/client";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/Notice";

type Outcome = Schemas["TestOutcome"];

const hasFailed = ({ differences }: Outcome): boolean => differences.length > 0;

/** The tests that failed come first. */
export function Outcomes({ outcomes, onLine }: { outcomes: Outcome[]; onLine: (line: number) => void }) {
  const failed = outcomes.filter(hasFailed);
  const all = counted(outcomes.length, "test");
  return (
    <>
      <Notice tone={failed.length > 0 ? "warn" : "good"}>
        <span role="status">{failed.length > 0 ? `${failed.length} of ${all} failed` : `${all} passed`}</span>
      </Notice>
      <ul className="test-outcomes" aria-label="Results">
        {[...failed, ...outcomes.filter((outcome) => !hasFailed(outcome))].map((outcome) => (
          <li key={outcome.name}>
            <button type="button" className="problem-row" onClick={() => onLine(outcome.line)}>
              {hasFailed(outcome) ? (
                <CircleX className="tone-bad" role="img" aria-label="Failed" />
              ) : (
                <CircleCheck className="tone-good" role="img" aria-label="Passed" />
              )}
              <span className="grow">{outcome.name}</span>
            </button>
            {outcome.differences.map((difference) => (
              <Difference key={`${difference.line} ${difference.what}`} difference={difference} onLine={onLine} />
            ))}
          </li>
        ))}
      </ul>
    </>
  );
}

function Difference({ difference, onLine }: { difference: Schemas["Difference"]; onLine: (line: number) => void }) {
  const { line, what, want, got, seen } = difference;
  return (
    <div className="test-difference">
      <button type="button" className="problem-row" onClick={() => onLine(line)}>
        <span className="grow mono">{what}</span>
        <span className="muted number">Line {line}</span>
      </button>
      {want && (
        <dl>
          <dt>Expected</dt>
          <dd className="mono">{want}</dd>
          <dt>Got</dt>
          <dd className="mono test-got">{got}</dd>
          {seen && (
            <>
              <dt>Seen</dt>
              <dd className="mono">{seen.join("\n")}</dd>
            </>
          )}
        </dl>
      )}
    </div>
  );
}
