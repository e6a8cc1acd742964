import { useMutation } from "@tanstack/react-query";
import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ApiError, api, body, queryClient, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Button, IconButton } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Dialog } from "../../ui/Dialog";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { toast } from "../../ui/toast";
import { SecretDialog, secretListKey } from "./SecretDialog";

type Secret = Schemas["Secret"];

function Use({ name, boundTo, locked }: Secret) {
  if (locked) {
    return (
      <>
        <Badge tone="bad">Locked</Badge> Saved under another key. Enter its value again.
      </>
    );
  }
  if (!boundTo) return <code>{`{{ secrets.${name} }}`}</code>;
  return (
    <>
      <Badge>Typed into a node</Badge> Works only in {boundTo.type}
      {boundTo.destination && ` for ${boundTo.destination}`}
    </>
  );
}

export function Secrets() {
  const secrets = usePages(secretListKey, (cursor) => body(api.GET("/api/secrets", { params: { query: { cursor } } })));
  const [editing, setEditing] = useState<{ name?: string }>();
  const remove = useMutation({
    meta: { showsError: true },
    mutationFn: (name: string) => api.DELETE("/api/secrets/{name}", { params: { path: { name } } }),
    onSuccess: (_, name) => toast(`Deleted ${name}`),
    onSettled: () => queryClient.invalidateQueries({ queryKey: secretListKey }),
  });
  async function askToRemove(name: string): Promise<void> {
    const text = "Its value cannot be brought back, and older revisions that use it will not deploy without it.";
    if (await confirm({ title: `Delete the secret ${name}?`, text, action: "Delete" })) remove.mutate(name);
  }
  const actions = ({ name, boundTo }: Secret) => (
    <div className="row end">
      {!boundTo && (
        <IconButton needs="secrets.edit" label={`Replace ${name}`} icon={Pencil} onClick={() => setEditing({ name })} />
      )}
      <IconButton needs="secrets.edit" label={`Delete ${name}`} icon={Trash2} onClick={() => askToRemove(name)} />
    </div>
  );
  const columns: Column<Secret>[] = [
    { title: "Name", width: 320, cell: ({ name }) => <code>{name}</code> },
    { title: "Use", cell: Use },
    { title: "Changed", width: 120, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
    { title: "Actions", head: <span className="unseen">Actions</span>, width: 90, cell: actions },
  ];
  const users = remove.error instanceof ApiError ? remove.error.failure.flows : undefined;
  return (
    <>
      <div className="filter-bar">
        <p className="muted grow">
          Passwords and tokens, stored encrypted and never shown again. Write <code>{"{{ secrets.NAME }}"}</code> in a node that
          connects or authenticates.
        </p>
        <Button needs="secrets.edit" look="primary" icon={Plus} onClick={() => setEditing({})}>
          New secret
        </Button>
      </div>
      <ErrorNotice error={secrets.error ?? (users ? null : remove.error)} />
      {secrets.isPending && <Loading />}
      {secrets.last && secrets.items.length === 0 && (
        <Empty icon={KeyRound} title="No secrets yet">
          <p>Add one to share a credential between flows. A password that you type into a node is kept here by itself.</p>
        </Empty>
      )}
      {secrets.items.length > 0 && (
        <Table label="Secrets" columns={columns} rows={secrets.items} keyOf={({ name }) => name} onEnd={secrets.more} />
      )}
      {editing && <SecretDialog replacing={editing.name} onClose={() => setEditing(undefined)} />}
      {users && (
        <Dialog
          title={`${remove.variables} is in use`}
          footer={<Button onClick={remove.reset}>Keep it</Button>}
          onClose={remove.reset}
        >
          <p>
            It was not deleted, because these flows name it in their draft or in what is deployed. Take it out there, deploy, and
            delete it then.
          </p>
          {users.map((id) => (
            <Link key={id} to={`/flows/${id}`}>
              {id}
            </Link>
          ))}
        </Dialog>
      )}
    </>
  );
}
