import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";

const columns: Column<Schemas["Process"]>[] = [
  {
    title: "Host and process id",
    cell: ({ name, self }) => (
      <div className="row">
        <code>{name}</code>
        {self && <Badge>Serves this page</Badge>}
      </div>
    ),
  },
  { title: "Role", width: 140, cell: ({ leads }) => (leads ? <Badge tone="good">Leader</Badge> : "Follower") },
  { title: "Started", width: 140, cell: ({ startedAt }) => <Time at={startedAt} /> },
  { title: "Last seen", width: 140, cell: ({ seenAt }) => <Time at={seenAt} /> },
];

export function Processes() {
  const processes = usePages(["processes"], () => body(api.GET("/api/processes")), 2000);
  return (
    <>
      <div className="filter-bar">
        <p className="muted grow">
          Processes started with the same <code>--store</code> share the work. The oldest leads: it alone runs schedules and
          whatever must keep an order or a rate.
        </p>
      </div>
      <ErrorNotice error={processes.error} />
      {processes.isPending && <Loading />}
      {processes.items.length > 0 && (
        <Table label="Processes" columns={columns} rows={processes.items} keyOf={({ name, startedAt }) => name + startedAt} />
      )}
    </>
  );
}
