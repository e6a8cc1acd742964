import { List, Send, Variable } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { RunNow } from "../../pages/retrying/RunNow";
import { runsAddress } from "../../pages/schedules/calls";
import { RunButton } from "../../pages/schedules/RunButton";
import { Button } from "../../ui/Button";
import { count } from "../../ui/format";
import { Badge } from "../../ui/Notice";
import { Time } from "../../ui/Time";
import { runAction } from "../actions";
import type { NodeType } from "../model";
import { Address } from "./Address";
import { PauseButton, PurgeButton, useInject } from "./controls";
import { DeadLetterLink } from "./DeadLetterLink";
import { Details } from "./Details";
import { deadLettersOf, showWaiting, useNodeView } from "./nodeView";
import { perSecond } from "./rates";

/** A node's live numbers and controls, for its side panel. */
export function NodeActivity({ node, type }: { node: string; type: NodeType }) {
  const { flow, counts, rate, line, tone, stale, due } = useNodeView(node, type);
  const inject = useInject(flow, node);
  const { holder, source, injects, queues, delays, scheduled } = type.traits;
  return (
    <section className={`stack activity tone-${tone}`} aria-label="Activity" data-stale={stale || undefined}>
      <div className="row">
        <span className="live-line">{line}</span>
        {counts?.paused && <Badge tone="warn">Paused</Badge>}
        {due && (delays || !queues) && (
          <span className="live-aside">
            due <Time at={due} due />
          </span>
        )}
      </div>
      {counts && (
        <dl className="activity-figures">
          <Figure name="Entered">{count(counts.entered)}</Figure>
          <Figure name="Succeeded">{count(counts.succeeded)}</Figure>
          <Figure name="Failed">{count(counts.failed)}</Figure>
          {holder && (
            <>
              <Figure name="Waiting">{count(counts.waiting)}</Figure>
              <Figure name="Gave up">
                <Link to={deadLettersOf(flow, node)} title="Show the dead letters">
                  {count(counts.gaveUp)}
                </Link>
              </Figure>
              <Figure name="Purged">{count(counts.purged)}</Figure>
            </>
          )}
          <Figure name="Rate">{stale ? "–" : perSecond(rate)}</Figure>
        </dl>
      )}
      <Details node={node} />
      {counts && (holder || source) && (
        <div className="row activity-controls">
          {injects && (
            <Button needs="subscriptions.operate" icon={Send} onClick={() => inject.mutate()}>
              Inject
            </Button>
          )}
          {scheduled && <RunButton flow={flow} node={node} />}
          {holder && (
            <Button icon={List} onClick={() => showWaiting(node)}>
              Records
            </Button>
          )}
          {holder && type.traits.catches && <RunNow of={{ flow, node }} disabled={counts.waiting === 0} />}
          <PauseButton flow={flow} node={node} />
          {holder && <PurgeButton flow={flow} node={node} />}
        </div>
      )}
      {counts && scheduled && <Link to={runsAddress(flow, node)}>Show its runs</Link>}
      {counts && <DeadLetterLink flow={flow} node={node} />}
      {type.name === "set-state" && (
        <div className="row">
          <Button icon={Variable} onClick={() => runAction("flow-state")}>
            Show the state
          </Button>
        </div>
      )}
      {type.name === "http-in" && <Address node={node} />}
    </section>
  );
}

function Figure({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd className="number">{children}</dd>
    </div>
  );
}
