import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Button } from "../../ui/Button";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useParam } from "../../ui/useParam";
import { SetDrawer } from "./SetDrawer";
import type { SetKind } from "./setKinds";
import { readSet, setListKey } from "./sets";

const columns: Column<Schemas["ValueSet"]>[] = [
  { title: "Name", width: 320, cell: ({ id }) => <code>{id}</code> },
  { title: "Keys", cell: ({ values }) => Object.keys(values).slice(0, 50).join(", ") || <span className="muted">None</span> },
  { title: "Changed", width: 120, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function ValueSets({ kind }: { kind: SetKind }) {
  const sets = usePages(setListKey(kind), (cursor) =>
    body(api.GET(`/api/${kind.collection}`, { params: { query: { cursor } } })),
  );
  const [openId, open] = useParam("id");
  const [creating, setCreating] = useState(false);
  return (
    <>
      <div className="filter-bar">
        <p className="muted grow">{kind.about}</p>
        <Button needs="settings.edit" look="primary" icon={Plus} onClick={() => setCreating(true)}>
          New {kind.one}
        </Button>
      </div>
      <ErrorNotice error={sets.error} />
      {openId && <OpenSet key={openId} kind={kind} id={openId} onClose={() => open("")} />}
      {creating && <SetDrawer kind={kind} onClose={() => setCreating(false)} />}
      {sets.isPending && <Loading />}
      {sets.last && sets.items.length === 0 && (
        <Empty icon={kind.icon} title={`No ${kind.collection} yet`}>
          <p>{kind.firstStep}</p>
        </Empty>
      )}
      {sets.items.length > 0 && (
        <Table
          label={kind.title}
          columns={columns}
          rows={sets.items}
          keyOf={({ id }) => id}
          onOpen={({ id }) => open(id)}
          onEnd={sets.more}
        />
      )}
    </>
  );
}

function OpenSet({ kind, id, onClose }: { kind: SetKind; id: string; onClose: () => void }) {
  // It is read once for each opening: an edit must name the version that it started from.
  const { data, error } = useQuery({
    queryKey: ["set", kind.collection, id],
    queryFn: () => readSet(kind, id),
    staleTime: Infinity,
    gcTime: 0,
  });
  return data ? <SetDrawer kind={kind} id={id} opened={data} onClose={onClose} /> : <ErrorNotice error={error} />;
}
