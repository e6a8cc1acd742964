import { Compass } from "lucide-react";
import { useId } from "react";
import { Link, useLocation } from "wouter";
import { Editable } from "../../ui/access";
import { Button } from "../../ui/Button";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Page } from "../../ui/Page";
import { toast } from "../../ui/toast";
import { useWarningOnLeave } from "../../ui/unsaved";
import { problemsOf, problemsOfGroup, type StoredPolicy } from "./calls";
import { usePolicyEditing } from "./editing";
import { useGroupDraft } from "./group/draft";
import { GroupForm } from "./group/GroupForm";
import { type Policy, policyAddress, withGroup } from "./model";
import { Tester } from "./Tester";

/** Edits one group of a shared policy, or without `groupId` a new one. */
export function GroupPage({ opened, groupId }: { opened: StoredPolicy; groupId?: string }) {
  const [, navigate] = useLocation();
  const form = useId();
  const back = policyAddress(opened.id);
  const indexIn = ({ groups }: Policy): number => groups.findIndex(({ id }) => id === groupId);
  const { stored, save, busy, error, forget, conflict } = usePolicyEditing(opened, () => navigate(back));
  const { groups, name } = stored.policy;
  const index = indexIn(stored.policy);
  const original = opened.policy.groups[indexIn(opened.policy)];
  const draft = useGroupDraft(original);
  useWarningOnLeave(draft.edited);
  const trail: [string, string][] = [
    ["Retry policies", "/policies"],
    [name, back],
  ];
  if (groupId && !original) {
    return (
      <Page title="Not found" trail={trail}>
        <Empty icon={Compass} title={`This policy has no group “${groupId}”`}>
          <Link to={back}>See its groups</Link>
        </Empty>
      </Page>
    );
  }

  function submit(): void {
    const group = draft.finish();
    if (!group) return;
    save({
      change: (policy) => ({ ...policy, groups: withGroup(policy.groups, indexIn(policy), group) }),
      done() {
        toast(`Saved ${group.name}`);
        navigate(back);
      },
    });
  }
  const refusals = problemsOfGroup(problemsOf(error), index < 0 ? groups.length : index);
  const actions = (
    <>
      <span className="muted">Running flows follow a saved change at once.</span>
      <Link to={back} className="button">
        Cancel
      </Link>
      <Button needs="retry-policies.create" type="submit" form={form} look="primary" busy={busy}>
        Save group
      </Button>
    </>
  );
  return (
    <Page title={original?.name ?? "New group"} trail={trail} actions={actions}>
      <div className="policy-scroll stack">
        {conflict}
        {refusals.length === 0 && <ErrorNotice error={error} />}
        <div className="policy-columns">
          <form
            id={form}
            className="card"
            aria-label="Group"
            onSubmit={(event) => {
              event.preventDefault();
              submit();
            }}
          >
            <Editable needs="retry-policies.create">
              <GroupForm draft={draft} refusals={refusals} onEdit={forget} />
            </Editable>
          </form>
          <Tester groups={withGroup(groups, index, draft.trial)} unfinished={draft.unfinished} kind={original?.appliesTo[0]} />
        </div>
      </div>
    </Page>
  );
}
