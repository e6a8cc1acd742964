import "../pages.css";
import "../records/records.css";
import { ScrollText } from "lucide-react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { count, counted, dateTime } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { useParam } from "../../ui/useParam";
import { FilterBar, FlowFilter } from "../records/FilterBar";
import { Place } from "../records/parts";

type Entry = Schemas["AuditEntry"];

const signs: Record<string, string> = { 1: "=", 2: "≠", 3: "starts with", 4: "contains", 5: ">", 6: "≥", 7: "<", 8: "≤" };

/** "Flow:1:orders" becomes "Flow = orders". */
const readable = (what: string): string =>
  what.replace(/(^|, )([\w.-]+):([1-8]):/g, (_, comma, field, rule) => `${comma}${field} ${signs[rule]} `);

/** "bulk-retry" becomes "Bulk retry". */
const titleOf = (action: string): string => action.charAt(0).toUpperCase() + action.slice(1).replaceAll("-", " ");

function What({ exchange, what = "" }: Entry) {
  return (
    <span className="place" title={readable(what)}>
      {exchange && <Link to={`/exchanges?exchange=${exchange}`}>One exchange</Link>} {readable(what)}
    </span>
  );
}

const columns: Column<Entry>[] = [
  { title: "When", width: 190, cell: ({ at }) => <time dateTime={at}>{dateTime(at)}</time> },
  { title: "Who", width: 130, cell: ({ who }) => who },
  { title: "Action", width: 156, cell: ({ action }) => titleOf(action) },
  { title: "Records", width: 84, number: true, cell: (entry) => entry.count && count(entry.count) },
  { title: "Where", width: 160, cell: ({ flow = "", node }) => (node ? <Place flow={flow} node={node} /> : flow) },
  { title: "What", cell: What },
  { title: "Why", cell: ({ reason }) => <span title={reason}>{reason}</span> },
];

export default function AuditPage() {
  const [flow] = useParam("flow");
  const { items, total, last, error, isPending, more } = usePages(
    ["audit", flow],
    (cursor) => body(api.GET("/api/audit", { params: { query: { flow, cursor } } })),
    5000,
  );
  return (
    <Page title="Audit">
      <FilterBar tally={last && counted(total, "action")}>
        <FlowFilter />
      </FilterBar>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {last && items.length === 0 && (
        <Empty icon={ScrollText} title="Nothing has been done yet">
          <p>Who deployed, paused, purged, retried or discarded what, and why, is kept here for a year.</p>
          <Link to="/flows">Go to your flows</Link>
        </Empty>
      )}
      {items.length > 0 && <Table label="Audit trail" columns={columns} rows={items} keyOf={({ id }) => id} onEnd={more} />}
    </Page>
  );
}
