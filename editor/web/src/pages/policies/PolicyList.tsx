import { useQuery } from "@tanstack/react-query";
import { Plus, Scale } from "lucide-react";
import { Fragment, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { count } from "../../ui/format";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { policyListQuery } from "./calls";
import { policyAddress, priorityOf } from "./model";
import { NewPolicyDialog } from "./NewPolicyDialog";

export function FlowLinks({ flows }: { flows: string[] }) {
  return flows.map((flow, at) => (
    <Fragment key={flow}>
      {at > 0 && ", "}
      <Link to={`/flows/${flow}`}>{flow}</Link>
    </Fragment>
  ));
}

const none = (text: string) => <span className="muted">{text}</span>;

const columns: Column<Schemas["PolicySummary"]>[] = [
  {
    title: "Name",
    width: 280,
    cell: ({ id, name }) => (
      <Link to={policyAddress(id)} className="quiet-link policy-group-name">
        {name}
      </Link>
    ),
  },
  {
    title: "Groups",
    cell: ({ groups }) =>
      groups
        .toSorted((a, b) => priorityOf(a) - priorityOf(b))
        .map(({ name }) => name)
        .join(", ") || none("None"),
  },
  { title: "Used by", width: 280, cell: ({ flows }) => (flows.length > 0 ? <FlowLinks flows={flows} /> : none("No flow")) },
  {
    title: "Budgets",
    width: 130,
    cell: ({ exhausted }) => (exhausted > 0 ? <Badge tone="bad">{count(exhausted)} spent</Badge> : none("None spent")),
  },
  { title: "Changed", width: 120, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function PolicyList() {
  const { data: policies, error, isPending } = useQuery({ ...policyListQuery, refetchInterval: 5000 });
  const [creating, setCreating] = useState(false);
  const [, navigate] = useLocation();
  const open = (id: string): void => navigate(policyAddress(id));
  const actions = (
    <Button needs="retry-policies.create" look="primary" icon={Plus} onClick={() => setCreating(true)}>
      New policy
    </Button>
  );
  return (
    <Page title="Retry policies" actions={actions}>
      <ErrorNotice error={error} />
      {creating && <NewPolicyDialog onCreated={open} onClose={() => setCreating(false)} />}
      {isPending && <Loading />}
      {policies?.length === 0 && (
        <Empty icon={Scale} title="No retry policies yet">
          <p>
            A policy says which failures deserve another try, how often and how soon. Make one with New policy, then choose it in
            a flow's Policy node.
          </p>
        </Empty>
      )}
      {policies && policies.length > 0 && (
        <Table label="Retry policies" columns={columns} rows={policies} keyOf={({ id }) => id} onOpen={({ id }) => open(id)} />
      )}
    </Page>
  );
}
