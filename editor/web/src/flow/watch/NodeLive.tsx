import { ArrowRight, Check, type LucideIcon, MailWarning, X } from "lucide-react";
import { type MouseEvent, memo } from "react";
import { Link } from "wouter";
import { useRunNow } from "../../pages/schedules/calls";
import { Allowed } from "../../ui/access";
import { count, shortCount } from "../../ui/format";
import { Time } from "../../ui/Time";
import type { NodeType } from "../model";
import { useInject } from "./controls";
import { deadLettersOf, showWaiting, useNodeView } from "./nodeView";
import { perSecond } from "./rates";

// The side panel has each of the strip's controls, so Tab goes from node to node. Pressing one
// leaves the selection alone: a wire's records stay in view while Inject sends one down it.
const control = (press?: () => void) => ({
  tabIndex: -1,
  onClick: (event: MouseEvent) => {
    event.stopPropagation();
    press?.();
  },
  onDoubleClick: (event: MouseEvent) => event.stopPropagation(),
});

/** The strip at the foot of a node: its status line, and its counters. */
export const NodeLive = memo(function NodeLive({ node, type }: { node: string; type: NodeType }) {
  const { flow, counts, rate, line, tone, stale, due } = useNodeView(node, type);
  return (
    <div className={`live-strip tone-${tone}`} data-stale={stale || undefined}>
      <div className="live-row">
        {counts && type.traits.holder ? (
          <button
            type="button"
            className="live-line nodrag"
            title="Show the waiting records"
            {...control(() => showWaiting(node))}
          >
            <span className="clip">{line}</span>
          </button>
        ) : (
          <span className="live-line" title={line}>
            <span className="clip">{line}</span>
          </span>
        )}
        {counts?.paused && <span className="live-aside live-paused">Paused</span>}
        {due && (type.traits.delays || !type.traits.queues) && (
          <span className="live-aside">
            due <Time at={due} due />
          </span>
        )}
        {counts && type.traits.injects && (
          <Allowed needs="subscriptions.operate">
            <InjectButton flow={flow} node={node} />
          </Allowed>
        )}
      </div>
      {counts && (
        <div className="live-row live-counters">
          <Counter icon={ArrowRight} name="entered" value={counts.entered} />
          <Counter icon={Check} name="succeeded" value={counts.succeeded} />
          {counts.failed > 0 && <Counter icon={X} name="failed" value={counts.failed} bad />}
          {counts.gaveUp > 0 && (
            <Link
              to={deadLettersOf(flow, node)}
              className="nodrag"
              aria-label={`${count(counts.gaveUp)} gave up: show the dead letters`}
              {...control()}
            >
              <Counter icon={MailWarning} name="gave up" value={counts.gaveUp} bad />
            </Link>
          )}
          {rate > 0 && <span className="live-aside">{perSecond(rate)}</span>}
          {type.traits.scheduled && <RunButton flow={flow} node={node} />}
        </div>
      )}
    </div>
  );
});

const Counter = memo(function Counter(props: { icon: LucideIcon; name: string; value: number; bad?: boolean }) {
  const { icon: Icon, name, value, bad } = props;
  return (
    <span className={bad ? "live-counter live-bad" : "live-counter"} title={`${count(value)} ${name}`}>
      <Icon />
      {shortCount(value)}
      <span className="unseen"> {name}</span>
    </span>
  );
});

const InjectButton = memo(function InjectButton({ flow, node }: { flow: string; node: string }) {
  const inject = useInject(flow, node);
  return (
    <button type="button" className="live-inject nodrag" {...control(() => inject.mutate())}>
      Inject
    </button>
  );
});

const RunButton = memo(function RunButton({ flow, node }: { flow: string; node: string }) {
  const run = useRunNow(flow, node);
  return (
    <button type="button" className="live-inject nodrag" {...control(() => run.mutate())}>
      Run now
    </button>
  );
});
