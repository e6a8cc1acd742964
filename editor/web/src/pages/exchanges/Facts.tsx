import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { dateTime } from "../../ui/format";
import { Place, RecordName } from "../records/parts";

export function Facts({ exchange }: { exchange: Schemas["Exchange"] }) {
  const { revision, properties, startedOn, group, reason, note, recordId, endpoint } = exchange;
  const facts: Record<string, ReactNode> = {
    Where: (
      <>
        <Place {...exchange} /> <span className="muted">in revision {revision}</span>
      </>
    ),
    Endpoint: endpoint && <Link to={`/webhooks/${endpoint}`}>{endpoint}</Link>,
    Properties: Object.values(properties).some(Boolean) && <RecordName {...exchange} />,
    Started: dateTime(startedOn),
    "Retried because": note,
    "Policy group": group && <code>{group}</code>,
    "Why it ended": reason,
    Record: <code>{recordId}</code>,
  };
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, fact]) => fact)
        .map(([name, fact]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
