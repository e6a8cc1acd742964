import { useState } from "react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Dialog } from "../../ui/Dialog";
import { count, dateTime } from "../../ui/format";
import { Badge, ErrorNotice, type Tone } from "../../ui/Notice";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";

type Send = Schemas["Send"];

const sendStates: Record<Send["state"], { title: string; tone: Tone }> = {
  Waiting: { title: "Sending", tone: "accent" },
  Sent: { title: "Sent", tone: "good" },
  Failed: { title: "Failed", tone: "bad" },
  HeldBack: { title: "Held back", tone: "neutral" },
};

export function outcomeOf({ state, error }: Send): { title: string; tone: Tone } {
  return state === "Sent" && error ? { title: "Partly sent", tone: "warn" } : sendStates[state];
}

function State(send: Send) {
  const { state, suppressed } = send;
  const { title, tone } = outcomeOf(send);
  return <Badge tone={tone}>{state === "HeldBack" && suppressed ? `${count(suppressed)} held back` : title}</Badge>;
}

function What({ title, name, error }: Send) {
  return (
    <div className="two-lines">
      <span className="clip">{title}</span>
      <span className="muted clip">{error ? `${name} · ${error}` : name}</span>
    </div>
  );
}

const FlowLink = ({ flow }: Send) => flow && <Link to={`/flows/${flow}`}>{flow}</Link>;

const columns: Column<Send>[] = [
  { title: "When", width: 104, cell: ({ at }) => <Time at={at} /> },
  { title: "Message", cell: What },
  { title: "Flow", width: 130, cell: FlowLink },
  { title: "Outcome", width: 136, cell: State },
];

export function RecentSends({ channelId }: { channelId: string }) {
  const sends = usePages(
    ["sends", channelId],
    (cursor) => body(api.GET("/api/notifications", { params: { query: { channelId, cursor } } })),
    2000,
  );
  const [openId, open] = useState<string>();
  const shown = sends.items.find(({ id }) => id === openId);
  return (
    <section className="stack">
      <h2>Recent sends</h2>
      <ErrorNotice error={sends.error} />
      {sends.last && sends.items.length === 0 && <p className="card muted">Nothing has gone through this channel lately.</p>}
      {sends.items.length > 0 && (
        <Table
          label="Recent sends"
          columns={columns}
          rows={sends.items}
          rowHeight={50}
          keyOf={({ id }) => id}
          onOpen={({ id }) => open(id)}
          onEnd={sends.more}
        />
      )}
      {shown && <SendDialog send={shown} onClose={() => open(undefined)} />}
    </section>
  );
}

function SendDialog({ send, onClose }: { send: Send; onClose: () => void }) {
  return (
    <Dialog title={send.name} onClose={onClose}>
      <dl className="facts">
        <dt>Message</dt>
        <dd>{send.title}</dd>
        <dt>When</dt>
        <dd>{dateTime(send.at)}</dd>
        <dt>Outcome</dt>
        <dd>
          <State {...send} /> {(send.tries ?? 0) > 1 && `after ${send.tries} tries`}
        </dd>
        {send.error && (
          <>
            <dt>Why</dt>
            <dd className="mono">{send.error}</dd>
          </>
        )}
      </dl>
      {send.exchange && <Link to={`/exchanges?exchange=${send.exchange}`}>Open the exchange that it reports</Link>}
    </Dialog>
  );
}
