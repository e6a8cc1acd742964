import { Inbox } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { RunNow } from "../../pages/retrying/RunNow";
import { Allowed, PayloadsHidden } from "../../ui/access";
import { Dialog } from "../../ui/Dialog";
import { bytes, count, counted } from "../../ui/format";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { useMay } from "../../ui/permissions";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useParam } from "../../ui/useParam";
import { useDraft } from "../draft/store";
import { titleOf } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { PauseButton, PurgeButton, RollUpButton } from "./controls";
import { showWaiting } from "./nodeView";
import { RecordPart } from "./RecordPart";
import { useLive, useNodeStatus } from "./store";

type Row = Schemas["WaitingRecord"] & { key: string };

const previewBytes = 4096;

const arrival: Column<Row>[] = [{ title: "Arrived", width: 104, cell: (row) => <Time at={row.since} /> }];

const failures: Column<Row>[] = [
  { title: "Attempts", width: 84, number: true, cell: (row) => count(row.attempts) },
  { title: "Last error", cell: (row) => row.lastError?.slice(0, 120) ?? <span className="muted">None</span> },
];

/** One record can wait in a holder several times, so its id alone is no key. */
function keyed(records: Schemas["WaitingRecord"][]): Row[] {
  const seen = new Map<string, number>();
  return records.map((record) => {
    const repeats = seen.get(record.id) ?? 0;
    seen.set(record.id, repeats + 1);
    return { ...record, key: repeats ? `${record.id}.${repeats}` : record.id };
  });
}

/** The records in a holder, in the order in which they will run. */
export function WaitingDrawer({ flow, node }: { flow: string; node: string }) {
  const types = useNodeTypes();
  const drawn = useDraft((draft) => draft.flow.nodes.find(({ id }) => id === node));
  const status = useNodeStatus(node);
  const stale = useLive((live) => !!live.lost);
  const { items, total, error, isPending, more } = usePages(
    ["waiting", flow, node],
    (cursor) =>
      body(api.GET("/api/flows/{id}/nodes/{node}/waiting", { params: { path: { id: flow, node }, query: { cursor } } })),
    1000,
  );
  const rows = useMemo(() => keyed(items), [items]);
  const [chosen, choose] = useParam("record");
  const { gathers, queues } = (drawn && types.get(drawn.type)?.traits) ?? {};
  const seesPayloads = useMay("payloads.view");
  const undated = <span className="muted">{gathers ? "With its list" : "Waits for its key"}</span>;
  const columns: Column<Row>[] = [
    {
      title: seesPayloads ? "Payload" : "Record",
      cell: (row) => (
        <code data-chosen={row.key === chosen || undefined}>{seesPayloads ? row.payload.slice(0, 120) : row.id}</code>
      ),
    },
    ...(queues ? arrival : failures),
    { title: "Due", width: 132, cell: (row) => (row.dueAt ? <Time at={row.dueAt} due /> : undated) },
  ];
  return (
    <Dialog
      shape="drawer"
      title={`Waiting in ${drawn ? titleOf(drawn, types.get(drawn.type)) : node}`}
      onClose={() => showWaiting("")}
    >
      {status && (
        <div className="row" data-stale={stale || undefined}>
          <span className="number">{counted(status.waiting, "record")}</span>
          {status.paused && <Badge tone="warn">Paused</Badge>}
          <span className="grow" />
          {rows.some((row) => row.exchangeId) && <RunNow of={{ flow, node }} />}
          {gathers && <RollUpButton flow={flow} node={node} />}
          <PauseButton flow={flow} node={node} />
          <PurgeButton flow={flow} node={node} />
        </div>
      )}
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {rows.length > 0 && (
        <Table
          label="Waiting records"
          columns={columns}
          rows={rows}
          keyOf={(row) => row.key}
          onOpen={(row) => choose(row.key)}
          onEnd={more}
        />
      )}
      {!isPending && !error && total === 0 && (
        <Empty icon={Inbox} title="No records wait here">
          They appear as soon as this node has to hold one. Pause it to keep records back.
        </Empty>
      )}
      {rows.length > 0 && !chosen && <p className="muted">Choose a record to see all of it.</p>}
      {chosen && total > 0 && <Details key={chosen} listed={rows.find((row) => row.key === chosen)} />}
    </Dialog>
  );
}

/** Keeps showing a record that moves out of the list while it is read. */
function Details({ listed }: { listed: Row | undefined }) {
  const [record, setRecord] = useState(listed);
  if (listed && listed !== record) setRecord(listed);
  if (!record) return <p className="muted">The chosen record has left, or is further down the list.</p>;
  return (
    <section className="stack waiting-details" aria-label="Chosen record">
      <dl className="facts">
        <dt>Record</dt>
        <dd>
          <code>{record.id}</code> {!listed && <Badge>No longer listed</Badge>}
        </dd>
        <dt>Arrived</dt>
        <dd>
          <Time at={record.since} />
        </dd>
        <dt>Size</dt>
        <dd>
          {bytes(record.payloadSize)}
          {record.payloadSize > previewBytes && `, of which the first ${bytes(previewBytes)} are shown`}
        </dd>
      </dl>
      {record.exchangeId && (
        <div className="row">
          <RunNow of={{ exchange: record.exchangeId }} disabled={!listed} />
          <Link to={`/exchanges?exchange=${record.exchangeId}`}>Show its attempts</Link>
        </div>
      )}
      {record.lastError && <RecordPart label="Last error" text={record.lastError} />}
      <Allowed needs="payloads.view" otherwise={<PayloadsHidden />}>
        <RecordPart label="Payload" text={record.payload} />
      </Allowed>
    </section>
  );
}
