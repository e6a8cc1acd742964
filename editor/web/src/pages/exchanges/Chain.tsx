import { Fragment } from "react";
import type { Schemas } from "../../api/client";
import { count, counted } from "../../ui/format";
import { Time } from "../../ui/Time";
import { RecordName } from "../records/parts";
import { Outcome } from "./Outcome";

interface ChainProps {
  attempts: Schemas["Exchange"][];
  current: string;
  onOpen: (id: string) => void;
}

export function Chain({ attempts, current, onOpen }: ChainProps) {
  return (
    <div className="drawer-part">
      <h3>Attempts</h3>
      <ol className="chain" aria-label="Attempts">
        {attempts.map((each, at) => {
          const omitted = each.attempt - (attempts[at - 1]?.attempt ?? 0) - 1;
          return (
            <Fragment key={each.id}>
              {omitted > 0 && <li className="muted chain-gap">{counted(omitted, "more attempt")}, not kept</li>}
              <li>
                <button type="button" aria-current={each.id === current || undefined} onClick={() => onOpen(each.id)}>
                  <span className="muted number">{count(each.attempt)}</span>
                  <Outcome {...each} />
                  <span className="clip">
                    <RecordName {...each} />
                  </span>
                  <span className="muted">
                    {each.manual && (each.corrected ? "corrected, " : "by hand, ")}
                    <Time at={each.startedOn} />
                  </span>
                </button>
              </li>
            </Fragment>
          );
        })}
      </ol>
    </div>
  );
}
