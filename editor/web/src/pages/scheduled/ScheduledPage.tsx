import "../pages.css";
import "../records/records.css";
import { Timer } from "lucide-react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { count, counted } from "../../ui/format";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { setParams, useParam } from "../../ui/useParam";
import { ExchangeDrawer } from "../exchanges/ExchangeDrawer";
import { FilterBar, FlowFilter, NodeFilter } from "../records/FilterBar";
import { historyKey } from "../records/history";
import { firstLine, Place, RecordName } from "../records/parts";
import { RunNow } from "../retrying/RunNow";

const columns: Column<Schemas["ScheduledRetry"]>[] = [
  {
    title: "Due",
    width: 160,
    cell: ({ dueAt, paused }) => (
      <>
        <Time at={dueAt} due /> {paused && <Badge tone="warn">Paused</Badge>}
      </>
    ),
  },
  { title: "Record", width: 240, cell: RecordName },
  { title: "Where", width: 180, cell: Place },
  { title: "Last error", cell: ({ lastError }) => firstLine(lastError) },
  { title: "Attempts", width: 90, number: true, cell: ({ attempts }) => count(attempts) },
  {
    title: "Actions",
    head: <span className="unseen">Actions</span>,
    width: 130,
    cell: ({ exchangeId }) => <RunNow of={{ exchange: exchangeId }} look="quiet" />,
  },
];

export default function ScheduledPage() {
  const [[flow], [node]] = [useParam("flow"), useParam("node")];
  const { items, total, last, error, isPending, more } = usePages(
    [historyKey, "scheduled", flow, node],
    (cursor) => body(api.GET("/api/delayedretries", { params: { query: { flow, node, cursor } } })),
    1000,
  );
  return (
    <Page title="Scheduled retries" actions={flow && node && <RunNow of={{ flow, node }} disabled={total === 0} />}>
      <FilterBar tally={last && counted(total, "retry waits", "retries wait")}>
        <FlowFilter />
        <NodeFilter />
      </FilterBar>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {last && items.length === 0 && (
        <Empty icon={Timer} title="No retry is waiting">
          <p>A record that has failed and will be tried again by itself is listed here until its time comes.</p>
          <Link to="/deadletters">See those that gave up</Link>
        </Empty>
      )}
      {items.length > 0 && (
        <Table
          label="Scheduled retries"
          columns={columns}
          rows={items}
          keyOf={({ exchangeId }) => exchangeId}
          onOpen={({ exchangeId }) => setParams({ exchange: exchangeId })}
          onEnd={more}
        />
      )}
      <ExchangeDrawer />
    </Page>
  );
}
