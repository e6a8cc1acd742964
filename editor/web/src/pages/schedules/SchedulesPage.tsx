import "../pages.css";
import "../records/records.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarClock } from "lucide-react";
import { Link, useLocation, useRoute } from "wouter";
import { counted } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useParam } from "../../ui/useParam";
import { FilterBar, FlowFilter } from "../records/FilterBar";
import { firstLine, Place } from "../records/parts";
import { listSchedules, runsAddress, type Schedule, schedulesKey } from "./calls";
import { Health, NextRun, Result, reliabilityOf, yieldOf } from "./parts";
import { RunButton } from "./RunButton";
import { RunsPage } from "./RunsPage";

function LastRun({ lastRun, missed, trouble }: Schedule) {
  const note = firstLine(trouble || lastRun?.error || "") || (lastRun && yieldOf(lastRun));
  return (
    <div className="two-lines">
      <span className="clip">
        {lastRun ? (
          <>
            <Result {...lastRun} /> <Time at={lastRun.startedAt} />
          </>
        ) : (
          <span className="muted">None yet</span>
        )}
        {missed > 0 && <span className="missed-since"> · {counted(missed, "time")} missed</span>}
      </span>
      {note && (
        <span className="muted clip" title={note}>
          {note}
        </span>
      )}
    </div>
  );
}

const columns: Column<Schedule>[] = [
  { title: "Schedule", width: 230, cell: ({ flow, node }) => <Place flow={flow} node={node} /> },
  {
    title: "When",
    width: 210,
    cell: ({ when, timeZone }) => (
      <div className="two-lines">
        <span className="clip" title={when}>
          {when}
        </span>
        <span className="muted clip">{timeZone}</span>
      </div>
    ),
  },
  { title: "Health", width: 100, cell: Health },
  { title: "Next run", width: 100, cell: NextRun },
  { title: "Last run", cell: LastRun },
  { title: "Reliability", width: 100, number: true, cell: reliabilityOf },
  {
    title: "Actions",
    head: <span className="unseen">Actions</span>,
    width: 130,
    cell: ({ flow, node }) => <RunButton flow={flow} node={node} look="quiet" />,
  },
];

export default function SchedulesPage() {
  const [, one] = useRoute("/schedules/:flow/:node");
  return one ? <RunsPage key={`${one.flow}/${one.node}`} flow={one.flow} node={one.node} /> : <ScheduleList />;
}

function ScheduleList() {
  const [, navigate] = useLocation();
  const [flow] = useParam("flow");
  const { data, error, isPending } = useQuery({
    queryKey: [schedulesKey, flow],
    queryFn: () => listSchedules(flow),
    placeholderData: keepPreviousData,
    refetchInterval: 2000,
  });
  return (
    <Page title="Schedules">
      <FilterBar tally={data && counted(data.total, "schedule")}>
        <FlowFilter />
      </FilterBar>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {data?.total === 0 && (
        <Empty icon={CalendarClock} title={flow ? "This flow has no deployed schedule" : "No schedules yet"}>
          <p>Add a Schedule node to a flow and deploy it. Its next run, and how each run went, are then shown here.</p>
          <Link to="/flows">Go to your flows</Link>
        </Empty>
      )}
      {data && data.total > 0 && (
        <Table
          label="Schedules"
          columns={columns}
          rows={data.items}
          keyOf={(row) => runsAddress(row.flow, row.node)}
          rowHeight={54}
          onOpen={(row) => navigate(runsAddress(row.flow, row.node))}
        />
      )}
    </Page>
  );
}
