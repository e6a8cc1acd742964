import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, queryClient, type Schemas } from "../../api/client";
import { aboutRole, type Role, roles } from "../../session/roles";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copyable";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice, Notice } from "../../ui/Notice";
import type { Column } from "../../ui/Table";
import { Time } from "../../ui/Time";

export const teamKey = "team";

export const refreshTeam = (): Promise<void> => queryClient.invalidateQueries({ queryKey: [teamKey] });

export const actionsColumn = { title: "Actions", head: <span className="unseen">Actions</span>, width: 56 };

/** What invitations and tokens have in common. */
export const grantColumns: Column<Schemas["Token"]>[] = [
  { title: "Name", cell: ({ name }) => name },
  { title: "Role", width: 150, cell: ({ role }) => role },
  { title: "Made by", width: 200, cell: ({ createdBy }) => createdBy },
  { title: "Made", width: 140, cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export interface GrantKind {
  title: string;
  nameHelp: string;
  action: string;
  /** Gives the secret, which the server tells only once. */
  create: (grant: Schemas["NewGrant"]) => Promise<string>;
  secret: string;
  use: string;
}

/** Makes an invitation or a token, and then shows its secret. */
export function GrantDialog({ kind, onClose }: { kind: GrantKind; onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("Viewer");
  const create = useMutation({
    meta: { showsError: true },
    // The mutation holds the secret, so it must not outlive the dialog.
    gcTime: 0,
    mutationFn: () => kind.create({ name, role }),
    onSuccess: () => void refreshTeam(),
  });
  if (create.data) return <SecretShown kind={kind} name={name} secret={create.data} onClose={onClose} />;
  const nameError = create.error instanceof ApiError ? create.error.failure.errors?.[0]?.message : undefined;
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!name.trim()} busy={create.isPending}>
        {kind.action}
      </Button>
    </>
  );
  return (
    <Dialog title={kind.title} footer={footer} onSubmit={create.mutate} onClose={onClose}>
      <Field label="Name" help={kind.nameHelp} error={nameError}>
        {(control) => (
          <input
            {...control}
            className="input"
            autoComplete="off"
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
        )}
      </Field>
      <fieldset className="role-choice">
        <legend className="field-label">Role</legend>
        {roles.map((choice) => (
          <label key={choice}>
            <input type="radio" name="role" checked={role === choice} onChange={() => setRole(choice)} />
            <strong>{choice}</strong>
            <span className="muted">{aboutRole[choice]}</span>
          </label>
        ))}
      </fieldset>
      {!nameError && <ErrorNotice error={create.error} />}
    </Dialog>
  );
}

function SecretShown({ kind, name, secret, onClose }: { kind: GrantKind; name: string; secret: string; onClose: () => void }) {
  const footer = (
    <Button type="submit" look="primary">
      I have copied it
    </Button>
  );
  return (
    <Dialog title={`${kind.secret} for ${name}`} footer={footer} onSubmit={onClose} onClose={onClose}>
      <Notice tone="warn">It is shown only this once.</Notice>
      <Copyable title={kind.secret} label={`Copy the ${kind.secret.toLowerCase()}`} text={secret} />
      <p className="muted">{kind.use}</p>
    </Dialog>
  );
}
