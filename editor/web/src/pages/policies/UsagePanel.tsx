import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, body } from "../../api/client";
import { count } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { BudgetAlert } from "./BudgetAlert";
import { policiesKey } from "./calls";
import { failuresAddress, type Usage } from "./model";
import { ResetButton } from "./ResetButton";

function Whose({ flow, groupName }: Usage) {
  return (
    <div className="two-lines">
      <Link to={`/flows/${flow}`} className="quiet-link clip">
        {flow}
      </Link>
      <span className="muted clip">{groupName}</span>
    </div>
  );
}

function Used({ used, total, exhaustedAt }: Usage) {
  if (total === null) return `${count(used)}, no limit`;
  return (
    <div className={`two-lines tone-${exhaustedAt ? "bad" : "accent"}`}>
      {count(used)} of {count(total)}
      <span className="budget-meter">
        <span style={{ width: `${used >= total ? 100 : (100 * used) / total}%` }} />
      </span>
    </div>
  );
}

const never = <span className="muted">–</span>;

function RanOut({ exhaustedAt, refused }: Usage) {
  if (!exhaustedAt) return never;
  return (
    <div className="two-lines">
      <span className="budget-spent">
        <Time at={exhaustedAt} />
      </span>
      <span className="muted">{count(refused)} refused since</span>
    </div>
  );
}

const columns: Column<Usage>[] = [
  { title: "Flow and group", cell: Whose },
  { title: "Retries used", width: 116, cell: Used },
  { title: "Ran out", width: 124, cell: RanOut },
  { title: "Alert", width: 150, cell: (usage) => <BudgetAlert usage={usage} /> },
  { title: "Last failure", width: 104, cell: ({ lastFailureAt }) => (lastFailureAt ? <Time at={lastFailureAt} /> : never) },
  {
    title: "Actions",
    head: <span className="unseen">Actions</span>,
    width: 160,
    cell: (usage) => (
      <div className="row">
        <Link to={failuresAddress(usage)} className="grow">
          Failures
        </Link>
        <ResetButton usage={usage} />
      </div>
    ),
  },
];

export function UsagePanel({ policy }: { policy: string }) {
  const { data: rows, error } = useQuery({
    queryKey: [policiesKey, "usage", policy],
    queryFn: async () => (await body(api.GET("/api/retrypolicies/{id}/usage", { params: { path: { id: policy } } }))).items,
    refetchInterval: 2000,
  });
  return (
    <section className="stack policy-usage">
      <div className="row">
        <h2>Usage</h2>
        <span className="muted">Each flow has its own total in each group.</span>
      </div>
      <ErrorNotice error={error} />
      {rows?.length === 0 && (
        <p className="card muted">Budgets show here once a deployed flow uses a group that allows retries.</p>
      )}
      {rows && rows.length > 0 && (
        <Table label="Usage" columns={columns} rows={rows} rowHeight={50} keyOf={({ flow, group }) => `${flow}/${group}`} />
      )}
    </section>
  );
}
