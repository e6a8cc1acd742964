import type { Schemas } from "../../../api/client";
import { count, counted, duration } from "../../../ui/format";

export function WhatChanges({ changes }: { changes: Schemas["PolicyChange"][] }) {
  return (
    <table className="what-changes">
      <caption>What changes</caption>
      <thead>
        <tr>
          <th scope="col">Error</th>
          <th scope="col">Times</th>
          <th scope="col">Now</th>
          <th scope="col">Suggested</th>
        </tr>
      </thead>
      <tbody>
        {changes.map((change) => (
          <tr key={JSON.stringify(change)}>
            <td className="mono">{change.error}</td>
            <td className="number">{count(change.count)}</td>
            <Outcome {...change.current} />
            <Outcome {...change.suggested} />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Outcome({ retries, delaySeconds = [], reason }: Schemas["PolicyOutcome"]) {
  const [first] = delaySeconds;
  return (
    <td>
      <strong>{retries === 0 ? "No retry" : retries === null ? "Retried" : counted(retries, "retry", "retries")}</strong>
      {first !== undefined && `, starting after ${duration(first * 1000)}`}
      <div className="muted">{reason}</div>
    </td>
  );
}
