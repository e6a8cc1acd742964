import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Link } from "wouter";
import { api, body } from "../../api/client";
import { usePages } from "../../api/usePages";
import { count, counted, dateTime, duration } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { firstLine, Place } from "../records/parts";
import { type Attempt, listSchedules, type Schedule, schedulesKey } from "./calls";
import { DueTimes } from "./DueTimes";
import { Health, isOpen, Result, reliabilityOf } from "./parts";
import { RunButton } from "./RunButton";

function noteOf(attempt: Attempt): string {
  const { error = "", missed = 0, dueAt = "", resumes, manual } = attempt;
  if (missed > 0) return missed > 1 ? `${error}: ${counted(missed, "time")}, until ${dateTime(dueAt)}` : error;
  const notes = [
    firstLine(error),
    manual && "Started by hand",
    resumes && "Taken up again",
    isOpen(attempt) && "Records still wait",
  ];
  return notes.filter(Boolean).join(" · ");
}

function tookOf({ startedAt, finishedAt }: Attempt): string {
  if (!finishedAt) return "";
  const took = Date.parse(finishedAt) - Date.parse(startedAt);
  return took < 1000 ? `${took} ms` : duration(took);
}

const unlessMissed = (figure: (attempt: Attempt) => number) => (attempt: Attempt) =>
  attempt.missed ? "" : count(figure(attempt));

const columnsOf = (flow: string): Column<Attempt>[] => [
  { title: "Started", width: 200, cell: ({ startedAt }) => <time dateTime={startedAt}>{dateTime(startedAt)}</time> },
  { title: "Result", width: 120, cell: Result },
  { title: "Took", width: 80, number: true, cell: tookOf },
  { title: "Files", width: 70, number: true, cell: unlessMissed(({ files }) => files) },
  { title: "Records", width: 90, number: true, cell: unlessMissed(({ records }) => records) },
  { title: "Succeeded", width: 100, number: true, cell: ({ settledAt, succeeded }) => settledAt && count(succeeded) },
  {
    title: "Gave up",
    width: 84,
    number: true,
    cell: (attempt) =>
      attempt.gaveUp > 0 ? (
        <Link to={`/deadletters?flow=${flow}`} title="Show the flow's dead letters">
          {count(attempt.gaveUp)}
        </Link>
      ) : (
        attempt.settledAt && "0"
      ),
  },
  { title: "Notes", cell: (attempt) => <span title={attempt.error}>{noteOf(attempt)}</span> },
];

/** One schedule, with its attempts. */
export function RunsPage({ flow, node }: { flow: string; node: string }) {
  const { data } = useQuery({ queryKey: [schedulesKey, flow], queryFn: () => listSchedules(flow), refetchInterval: 2000 });
  const schedule = data?.items.find((item) => item.node === node);
  const { items, last, error, isPending, more } = usePages(
    [schedulesKey, flow, node],
    (cursor) => body(api.GET("/api/flows/{id}/nodes/{node}/runs", { params: { path: { id: flow, node }, query: { cursor } } })),
    2000,
  );
  return (
    <Page
      title={`${flow} · ${node}`}
      trail={[["Schedules", "/schedules"]]}
      actions={schedule && <RunButton flow={flow} node={node} />}
    >
      <ErrorNotice error={error} />
      {schedule && <Summary {...schedule} />}
      {isPending && <Loading />}
      {last && items.length === 0 && (
        <Empty icon={History} title="No runs yet">
          <p>Wait for the next time, or press Run now.</p>
        </Empty>
      )}
      {items.length > 0 && <Table label="Runs" columns={columnsOf(flow)} rows={items} keyOf={({ id }) => id} onEnd={more} />}
    </Page>
  );
}

function Summary(schedule: Schedule) {
  const { flow, node, when, timeZone, nextRuns, trouble, consecutiveFailures, lastError } = schedule;
  return (
    <>
      {trouble && <Notice tone="bad">{trouble}</Notice>}
      {consecutiveFailures > 0 && (
        <Notice tone="bad">
          {consecutiveFailures > 1 ? `The last ${count(consecutiveFailures)} runs` : "The last run"} failed:{" "}
          {firstLine(lastError)}
        </Notice>
      )}
      <div className="schedule-summary">
        <dl className="card facts">
          <dt>Health</dt>
          <dd>
            <Health {...schedule} />
          </dd>
          <dt>When</dt>
          <dd>
            {when} <span className="muted">({timeZone})</span>
          </dd>
          <dt>Reliability</dt>
          <dd>{reliabilityOf(schedule)}</dd>
          <dt>Node</dt>
          <dd>
            <Place flow={flow} node={node} />
          </dd>
        </dl>
        <div className="card">
          <h3>Next runs</h3>
          <DueTimes times={nextRuns} timeZone={timeZone} />
        </div>
      </div>
    </>
  );
}
