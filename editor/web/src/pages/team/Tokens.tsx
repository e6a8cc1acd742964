import "./team.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { KeySquare, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { Button, IconButton } from "../../ui/Button";
import { confirmWithReason } from "../../ui/confirm";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { actionsColumn, GrantDialog, type GrantKind, grantColumns, refreshTeam, teamKey } from "./grants";

const newToken: GrantKind = {
  title: "New token",
  nameHelp: "What will use it. The audit trail shows this name.",
  action: "Create",
  create: async (grant) => (await body(api.POST("/api/tokens", { body: grant }))).secret,
  secret: "Token",
  use: "Send it as Authorization: Bearer, or give it to the pinflow command in PINFLOW_TOKEN.",
};

function RevokeButton({ id, name }: Schemas["Token"]) {
  const revoke = useMutation({
    mutationFn: (reason: string) => api.DELETE("/api/tokens/{id}", { params: { path: { id }, query: { reason } } }),
    onSuccess: () => toast(`Revoked ${name}`),
    onSettled: refreshTeam,
  });
  async function ask(): Promise<void> {
    const text = "Whatever uses this token is refused from now on. It cannot be brought back.";
    const reason = await confirmWithReason({ title: `Revoke ${name}?`, text, action: "Revoke" });
    if (reason !== undefined) revoke.mutate(reason);
  }
  return <IconButton label={`Revoke ${name}`} icon={Trash2} onClick={ask} />;
}

const columns = [...grantColumns, { ...actionsColumn, cell: (token: Schemas["Token"]) => <RevokeButton {...token} /> }];

export function Tokens() {
  const { data, error, isPending } = useQuery({ queryKey: [teamKey, "tokens"], queryFn: () => body(api.GET("/api/tokens")) });
  const [creating, setCreating] = useState(false);
  return (
    <>
      <div className="filter-bar">
        <p className="muted grow">A token lets a program call the API with a role. It works until you revoke it.</p>
        <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
          New token
        </Button>
      </div>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {data?.total === 0 && (
        <Empty icon={KeySquare} title="No tokens yet">
          <p>Make one for each program, such as a Member for your CI and a Viewer for Prometheus.</p>
        </Empty>
      )}
      {data && data.total > 0 && <Table label="Tokens" columns={columns} rows={data.items} keyOf={({ id }) => id} />}
      {creating && <GrantDialog kind={newToken} onClose={() => setCreating(false)} />}
    </>
  );
}
