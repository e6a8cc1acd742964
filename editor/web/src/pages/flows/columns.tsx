import { CircleAlert, CircleCheck, CircleMinus, CircleX, Layers, type LucideIcon, Moon, RotateCw } from "lucide-react";
import { Link } from "wouter";
import { StateBadge } from "../../flow/StateBadge";
import { shortCount } from "../../ui/format";
import type { Tone } from "../../ui/Notice";
import type { Column } from "../../ui/Table";
import { FlowMenu } from "./FlowMenu";
import { Sparkline } from "./Sparkline";
import type { FlowSummary } from "./useFlows";

const healths: Record<FlowSummary["health"], { title: string; tone: Tone; icon: LucideIcon }> = {
  Off: { title: "Not running", tone: "neutral", icon: CircleMinus },
  Idle: { title: "Idle", tone: "neutral", icon: Moon },
  Healthy: { title: "Healthy", tone: "good", icon: CircleCheck },
  Backlog: { title: "Backlog building up", tone: "warn", icon: Layers },
  Retrying: { title: "Failing and retrying", tone: "warn", icon: RotateCw },
  Failing: { title: "Failing", tone: "bad", icon: CircleAlert },
  Failed: { title: "Failed to start", tone: "bad", icon: CircleX },
};

function Name({ id, name, changed, state }: FlowSummary) {
  return (
    <div className="two-lines">
      <span className="clip">
        <Link to={`/flows/${id}`} className="quiet-link flow-name" title={name} tabIndex={-1}>
          {name || id}
        </Link>
      </span>
      <span className="muted clip">{changed && state !== "Draft" ? `${id} · Undeployed changes` : id}</span>
    </div>
  );
}

function Health({ health, reason }: FlowSummary) {
  const { title, tone, icon: Icon } = healths[health];
  return (
    <div className="two-lines">
      <span className={`row health tone-${tone}`}>
        <Icon />
        {title}
      </span>
      <span className="muted clip" title={reason}>
        {reason}
      </span>
    </div>
  );
}

const none = <span className="muted">–</span>;

function DeadLetters({ id, deadLetters }: FlowSummary) {
  if (deadLetters === 0) return none;
  return (
    <Link to={`/deadletters?flow=${id}`} className="dead-count" title="Show the dead letters">
      {shortCount(deadLetters)}
    </Link>
  );
}

const rateText = (perSecond: number): string =>
  perSecond < 1 ? `${Math.max(1, Math.round(perSecond * 60))}/min` : `${shortCount(Math.round(perSecond))}/s`;

export const flowColumns: Column<FlowSummary>[] = [
  { title: "Flow", cell: Name },
  { title: "State", width: 100, cell: ({ state }) => <StateBadge state={state} /> },
  { title: "Health", cell: Health },
  { title: "Waiting", width: 84, number: true, cell: ({ waiting }) => (waiting > 0 ? shortCount(waiting) : none) },
  { title: "Dead letters", width: 104, number: true, cell: DeadLetters },
  { title: "Rate", width: 88, number: true, cell: ({ rate }) => (rate > 0 ? rateText(rate) : none) },
  { title: "Last 15 minutes", width: 144, cell: (flow) => flow.state !== "Draft" && <Sparkline {...flow} /> },
  { title: "Actions", head: <span className="unseen">Actions</span>, width: 54, cell: (flow) => <FlowMenu flow={flow} /> },
];
