import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { Allowed, Editable } from "../../ui/access";
import { Button, IconButton } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { counted } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Page } from "../../ui/Page";
import { toast } from "../../ui/toast";
import { useWarningOnLeave } from "../../ui/unsaved";
import { ChannelField } from "../channels/ChannelField";
import { fieldError } from "../settings/refusals";
import { deletePolicy, policyListQuery, type StoredPolicy } from "./calls";
import { usePolicyEditing } from "./editing";
import { GroupList } from "./GroupList";
import { TextField } from "./group/inputs";
import { type Group, type Policy, policyAddress } from "./model";
import { FlowLinks } from "./PolicyList";
import { Tester } from "./Tester";
import { UsagePanel } from "./UsagePanel";

export function PolicyPage({ opened }: { opened: StoredPolicy }) {
  const [edits, setEdits] = useState<Partial<Pick<Policy, "name" | "alertChannelId">>>({});
  const discard = (): void => setEdits({});
  const { stored, save, busy, error, forget, conflict } = usePolicyEditing(opened, discard);
  const { id, policy } = stored;
  const { name, alertChannelId } = { ...policy, ...edits };
  const edited = name !== policy.name || alertChannelId !== policy.alertChannelId;
  const change = (part: typeof edits): void => {
    setEdits((current) => ({ ...current, ...part }));
    forget();
  };
  useWarningOnLeave(edited);
  const flows = useQuery(policyListQuery).data?.find((other) => other.id === id)?.flows ?? [];
  const nameError = fieldError(error, "name");

  async function removeGroup(group: Group): Promise<void> {
    const text = `The policy is saved at once, and what each flow has used of this group's total is forgotten. ${counted(flows.length, "flow uses", "flows use")} the policy.`;
    if (!(await confirm({ title: `Remove ${group.name}?`, text, action: "Remove" }))) return;
    save({
      change: (current) => ({ ...current, groups: current.groups.filter((other) => other.id !== group.id) }),
      done: () => toast(`Removed ${group.name}`),
    });
  }

  return (
    <Page title={policy.name} trail={[["Retry policies", "/policies"]]} actions={<DeleteButton stored={stored} flows={flows} />}>
      {conflict}
      {!nameError && <ErrorNotice error={error} />}
      <div className="policy-columns">
        <div className="policy-parts">
          <form
            className="card stack"
            aria-label="Policy settings"
            onSubmit={(event) => {
              event.preventDefault();
              if (edited) save({ change: (current) => ({ ...current, ...edits }), done: discard });
            }}
          >
            <Editable needs="retry-policies.create">
              <TextField
                label="Name"
                help={
                  <>
                    Its id is <code>{id}</code>.{" "}
                    {flows.length > 0 ? "Used by " : "No flow uses it yet: choose it in a Policy node"}
                    <FlowLinks flows={flows} />.
                  </>
                }
                error={nameError}
                value={name}
                onChange={(text) => change({ name: text })}
              />
              <ChannelField
                label="Alert channel"
                help="It hears when a group's total runs out, unless the group or a flow says otherwise, and when a flow pauses itself."
                none="None"
                value={alertChannelId}
                onChange={(channel) => change({ alertChannelId: channel })}
              />
            </Editable>
            {edited && (
              <div className="row">
                <span className="grow muted">Not saved yet</span>
                <Button onClick={discard}>Discard</Button>
                <Button type="submit" look="primary" busy={busy}>
                  Save
                </Button>
              </div>
            )}
          </form>
          <section className="stack">
            <div className="row">
              <h2>Groups</h2>
              <span className="grow muted">The first that fits a failure decides. If none does, there is no retry.</span>
              <Allowed needs="retry-policies.create">
                <Link to={`${policyAddress(id)}/new-group`} className="button">
                  <Plus />
                  New group
                </Link>
              </Allowed>
            </div>
            {policy.groups.length === 0 && <Notice tone="warn">This policy retries nothing until it has a group.</Notice>}
            <GroupList
              groups={policy.groups}
              title={(group) => <Link to={`${policyAddress(id)}/groups/${group.id}`}>{group.name}</Link>}
              tools={(group) => (
                <IconButton
                  needs="retry-policies.create"
                  label={`Remove ${group.name}`}
                  icon={Trash2}
                  onClick={() => removeGroup(group)}
                />
              )}
            />
          </section>
          <UsagePanel policy={id} />
        </div>
        <Tester groups={policy.groups} />
      </div>
    </Page>
  );
}

function DeleteButton({ stored, flows }: { stored: StoredPolicy; flows: string[] }) {
  const [, navigate] = useLocation();
  const { name, groups } = stored.policy;
  const remove = useMutation({
    mutationFn: () => deletePolicy(stored),
    onSuccess() {
      toast(`Deleted ${name}`);
      navigate("/policies");
    },
  });
  async function ask(): Promise<void> {
    if (flows.length > 0) return toast(`First take this policy out of ${flows.join(", ")}, and deploy.`, "warn");
    const text = `This deletes the policy and its ${counted(groups.length, "group")} for good.`;
    if (await confirm({ title: `Delete ${name}?`, text, action: "Delete" })) remove.mutate();
  }
  return (
    <Button needs="retry-policies.create" icon={Trash2} busy={remove.isPending} onClick={ask}>
      Delete…
    </Button>
  );
}
