import "./team.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronDown, Trash2, UserPlus } from "lucide-react";
import { useState } from "react";
import { api, body, queryClient, type Schemas, sessionKey } from "../../api/client";
import { type Role, roles } from "../../session/roles";
import { useSession } from "../../session/session";
import { Button, IconButton } from "../../ui/Button";
import { confirm, confirmWithReason } from "../../ui/confirm";
import { Menu, MenuItem } from "../../ui/Menu";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { toast } from "../../ui/toast";
import { actionsColumn, GrantDialog, type GrantKind, grantColumns, refreshTeam, teamKey } from "./grants";

type User = Schemas["User"] & { isMe: boolean; isOnlyAdmin: boolean };
type Invitation = Schemas["Invitation"];

const newInvitation: GrantKind = {
  title: "Invite someone",
  nameHelp: "Who it is for. They can choose another name when they join.",
  action: "Make the link",
  create: async (grant) => (await body(api.POST("/api/invitations", { body: grant }))).link,
  secret: "Link",
  use: "Send it to them in private. Whoever opens it first can join, within 7 days.",
};

/** One's own role or account may be what has changed. */
const refreshAfter = ({ isMe }: User) => (isMe ? queryClient.invalidateQueries({ queryKey: sessionKey }) : refreshTeam());

function RoleMenu({ user }: { user: User }) {
  const change = useMutation({
    mutationFn: (role: Role) => api.PUT("/api/users/{id}/role", { params: { path: { id: user.id } }, body: { role } }),
    onSuccess: (_, role) => toast(`${user.name} now has the role ${role}`),
    onSettled: () => refreshAfter(user),
  });
  async function choose(role: Role): Promise<void> {
    const question = { title: `Become a ${role}?`, text: "Only another Admin can make you one again.", action: "Change my role" };
    if (!user.isMe || (await confirm(question))) change.mutate(role);
  }
  if (user.isOnlyAdmin) return <span title="A server always has an Admin.">Admin</span>;
  const trigger = (
    <Button look="quiet" className="role-menu" aria-label={`${user.role}: change the role of ${user.name}`}>
      {user.role}
      <ChevronDown />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {roles.map((role) => (
        <MenuItem key={role} label={role} disabled={role === user.role} onSelect={() => choose(role)} />
      ))}
    </Menu>
  );
}

function RemoveButton({ user }: { user: User }) {
  const remove = useMutation({
    mutationFn: (reason: string) => api.DELETE("/api/users/{id}", { params: { path: { id: user.id }, query: { reason } } }),
    onSuccess: () => toast(`Removed ${user.name}`),
    onSettled: () => refreshAfter(user),
  });
  async function ask(): Promise<void> {
    const text = `${user.isMe ? "You are" : "They are"} signed out at once. Flows and tokens made by this user stay; their open invitations are withdrawn.`;
    const reason = await confirmWithReason({ title: `Remove ${user.name}?`, text, action: "Remove" });
    if (reason !== undefined) remove.mutate(reason);
  }
  return !user.isOnlyAdmin && <IconButton label={`Remove ${user.name}`} icon={Trash2} onClick={ask} />;
}

function WithdrawButton({ id, name }: Invitation) {
  const withdraw = useMutation({
    mutationFn: () => api.DELETE("/api/invitations/{id}", { params: { path: { id } } }),
    onSettled: refreshTeam,
  });
  async function ask(): Promise<void> {
    const question = { title: `Withdraw the invitation for ${name}?`, text: "Its link stops working.", action: "Withdraw" };
    if (await confirm(question)) withdraw.mutate();
  }
  return <IconButton label={`Withdraw the invitation for ${name}`} icon={Trash2} onClick={ask} />;
}

const userColumns: Column<User>[] = [
  {
    title: "Name",
    cell: ({ name, isMe, hasPassword }) => (
      <>
        {name} {isMe && <Badge>You</Badge>} {!hasPassword && <Badge tone="warn">No password yet</Badge>}
      </>
    ),
  },
  { title: "Role", width: 490, cell: (user) => <RoleMenu user={user} /> },
  {
    title: "Joined",
    width: 140,
    cell: ({ joinedAt }) => (joinedAt ? <Time at={joinedAt} /> : <span className="muted">At the start</span>),
  },
  { ...actionsColumn, cell: (user) => <RemoveButton user={user} /> },
];

const invitationColumns: Column<Invitation>[] = [
  ...grantColumns,
  { title: "Expires", width: 140, cell: ({ expiresAt }) => <Time at={expiresAt} due /> },
  { ...actionsColumn, cell: (invitation) => <WithdrawButton {...invitation} /> },
];

export function Users() {
  const me = useSession().data?.user;
  const { data, error, isPending } = useQuery({
    queryKey: [teamKey, "users"],
    queryFn: () => Promise.all([body(api.GET("/api/users")), body(api.GET("/api/invitations"))]),
    refetchInterval: 5000,
  });
  const [inviting, setInviting] = useState(false);
  const [users = [], invitations = []] = [data?.[0].items, data?.[1].items];
  const admins = users.filter(({ role }) => role === "Admin").length;
  const rows = users.map((user) => ({ ...user, isMe: user.id === me, isOnlyAdmin: user.role === "Admin" && admins === 1 }));
  return (
    <>
      <div className="filter-bar">
        <p className="muted grow">Viewers watch, Members build and operate, and Admins also decide who gets in.</p>
        <Button look="primary" icon={UserPlus} onClick={() => setInviting(true)}>
          Invite
        </Button>
      </div>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {data && <Table label="Users" columns={userColumns} rows={rows} keyOf={({ id }) => id} />}
      {invitations.length > 0 && (
        <>
          <h2>Open invitations</h2>
          <Table label="Open invitations" columns={invitationColumns} rows={invitations} keyOf={({ id }) => id} />
        </>
      )}
      {inviting && <GrantDialog kind={newInvitation} onClose={() => setInviting(false)} />}
    </>
  );
}
