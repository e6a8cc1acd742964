import "../pages.css";
import "../records/records.css";
import "./webhooks.css";
import { Plus, SearchX, Webhook } from "lucide-react";
import { useState } from "react";
import { Link, useLocation, useRoute } from "wouter";
import { api, body } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Button } from "../../ui/Button";
import { count, counted } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { SearchBox } from "../../ui/SearchBox";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { setParams, useParam } from "../../ui/useParam";
import { Choice } from "../records/FilterBar";
import { EndpointDialog } from "./EndpointDialog";
import { EndpointPage } from "./EndpointPage";
import { type Endpoint, endpointsKey } from "./endpoints";
import { HealthBadge } from "./Health";

const columns: Column<Endpoint>[] = [
  {
    title: "Endpoint",
    cell: ({ id, url }) => (
      <div className="two-lines">
        <Link to={`/webhooks/${id}`} className="quiet-link clip">
          <strong>{id}</strong>
        </Link>
        <span className="muted clip">{url}</span>
      </div>
    ),
  },
  { title: "Health", width: 120, cell: HealthBadge },
  { title: "Event types", cell: ({ eventTypes }) => eventTypes?.join(", ") || <span className="muted">All</span> },
  { title: "Waiting", width: 100, number: true, cell: ({ waiting }) => count(waiting) },
  { title: "Failures in a row", width: 140, number: true, cell: ({ consecutiveFailures }) => count(consecutiveFailures) },
  { title: "Last failure", width: 120, cell: ({ lastFailureAt }) => lastFailureAt && <Time at={lastFailureAt} /> },
];

const states = new Map(["Active", "Degraded"].map((state) => [state, state]));

export default function WebhooksPage() {
  const [, opened] = useRoute("/webhooks/:id");
  return opened ? <EndpointPage key={opened.id} id={opened.id} /> : <Endpoints />;
}

function Endpoints() {
  const [, navigate] = useLocation();
  const [q, search] = useParam("q");
  const [chosen, choose] = useParam("state");
  const state = chosen === "Active" || chosen === "Degraded" ? chosen : undefined;
  const [adding, setAdding] = useState(false);
  const { items, total, last, error, isPending, more } = usePages(
    [endpointsKey, "list", q, state],
    (cursor) => body(api.GET("/api/webhooks", { params: { query: { q, state, cursor } } })),
    2000,
  );
  const filtered = Boolean(q || state);
  const open = (id: string): void => navigate(`/webhooks/${id}`);
  const add = (
    <Button needs="webhooks.edit" look="primary" icon={Plus} onClick={() => setAdding(true)}>
      New endpoint
    </Button>
  );
  return (
    <Page title="Webhooks" actions={add}>
      {(filtered || items.length > 0) && (
        <div className="filter-bar">
          <SearchBox label="Search endpoints and event types" value={q} onChange={search} />
          <Choice label="State" all="Any state" value={state ?? ""} choices={states} onChange={choose} />
          <span className="tally">{counted(total, "endpoint")}</span>
        </div>
      )}
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {last && items.length === 0 && (filtered ? <NoMatch /> : <NoneAtAll />)}
      {items.length > 0 && (
        <Table
          label="Endpoints"
          columns={columns}
          rows={items}
          rowHeight={52}
          keyOf={({ id }) => id}
          onOpen={({ id }) => open(id)}
          onEnd={more}
        />
      )}
      {adding && <EndpointDialog onSaved={open} onClose={() => setAdding(false)} />}
    </Page>
  );
}

function NoMatch() {
  return (
    <Empty icon={SearchX} title="No endpoint matches">
      <Button onClick={() => setParams({ q: "", state: "" })}>Show all endpoints</Button>
    </Empty>
  );
}

function NoneAtAll() {
  return (
    <Empty icon={Webhook} title="No endpoints yet">
      <p>
        Add the address of each system that wants your events, then put a Webhook node in a flow. Pinflow signs each event and
        retries it for about 22 hours.
      </p>
    </Empty>
  );
}
