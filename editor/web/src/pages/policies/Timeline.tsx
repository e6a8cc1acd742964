import type { Schemas } from "../../api/client";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { span } from "./words";

/** Each attempt as a dot at its time, with the wait after it as a bar. */
export function Timeline({ attempts }: { attempts: Schemas["Attempt"][] }) {
  let end = 0;
  const rows = attempts.map((attempt) => {
    const [start, wait] = [end, Math.round((attempt.delaySeconds ?? 0) * 1000)];
    end += wait;
    return { ...attempt, start, wait };
  });
  const share = (milliseconds: number): string => `${end && (100 * milliseconds) / end}%`;
  const retries = rows.filter(({ shouldRetry }) => shouldRetry).length;
  const refusal = rows.find(({ shouldRetry }) => !shouldRetry);
  const group = rows[0]?.matchedGroupName;
  return (
    <>
      <p role="status">
        <strong>{retries === 0 ? "No retry" : `${counted(retries, "retry", "retries")} over ${span(end)}`}</strong>
        {group && `, by the group “${group}”`}
        {!refusal && ". More would follow; the test stops here"}.
      </p>
      {retries > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, also from the keyboard
        <ol className="timeline" aria-label="Attempts" tabIndex={0}>
          {rows.map(({ attemptNumber, shouldRetry, reason, start, wait }) => (
            <li
              key={attemptNumber}
              className={shouldRetry ? "tone-accent" : "tone-bad"}
              title={`After ${span(start)}. ${reason}`}
            >
              <span className="muted">Attempt {attemptNumber}</span>
              <span className="timeline-track">
                <span style={{ left: share(start), width: share(wait) }} />
              </span>
              <span className={shouldRetry ? undefined : "budget-spent"}>{shouldRetry ? `wait ${span(wait)}` : "gives up"}</span>
            </li>
          ))}
        </ol>
      )}
      {refusal && <Notice tone="warn">{refusal.reason}</Notice>}
      {retries > 0 && (
        <p className="field-help">Real waits differ by up to a tenth, so that records do not all return at once.</p>
      )}
    </>
  );
}
