import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { isConflict } from "../settings/refusals";
import { readPolicy, type StoredPolicy, writePolicy } from "./calls";
import { GroupList } from "./GroupList";
import type { Policy } from "./model";

interface Edit {
  /** It is a function so that, after a conflict, it can be made again to the other's version. */
  change: (policy: Policy) => Policy;
  done: () => void;
}

/** Writes changes to the version of a policy that was last seen. `conflict` is to be shown. */
export function usePolicyEditing(opened: StoredPolicy, onTake: (theirs: Policy) => void) {
  const [stored, setStored] = useState(opened);
  const write = useMutation({
    meta: { showsError: true },
    mutationFn: ({ change, base }: Edit & { base: StoredPolicy }) => writePolicy(base.id, change(base.policy), base.etag),
    onSuccess(written, { done }) {
      setStored(written);
      done();
    },
  });
  const take = (theirs: StoredPolicy): void => {
    setStored(theirs);
    write.reset();
    onTake(theirs.policy);
  };
  const refused = isConflict(write.error) ? write.variables : undefined;
  const apply = (base: StoredPolicy): void => {
    setStored(base);
    if (refused) write.mutate({ ...refused, base });
  };
  return {
    stored,
    save: (edit: Edit) => write.mutate({ ...edit, base: stored }),
    busy: write.isPending,
    error: refused ? null : write.error,
    /** Forgets a refusal, once what it concerned has been edited. */
    forget: () => write.isError && write.reset(),
    conflict: refused && <Conflict key={write.submittedAt} id={stored.id} onTake={take} onApply={apply} />,
  };
}

const bringIntoView = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" });

type Choice = (theirs: StoredPolicy) => void;

function Conflict({ id, onTake, onApply }: { id: string; onTake: Choice; onApply: Choice }) {
  const { data: theirs, error } = useQuery({ queryKey: ["policy-conflict", id], queryFn: () => readPolicy(id), gcTime: 0 });
  if (!theirs) return <ErrorNotice error={error} />;
  const choices = (
    <>
      <Button onClick={() => onTake(theirs)}>Take theirs</Button>
      <Button onClick={() => onApply(theirs)}>Apply my change</Button>
    </>
  );
  return (
    <section ref={bringIntoView} className="stack" aria-label="Conflict">
      <Notice tone="bad" actions={choices}>
        Someone changed this policy while you had it open, so your change is not saved.
      </Notice>
      <h2>Their version: {theirs.policy.name}</h2>
      <GroupList groups={theirs.policy.groups} />
    </section>
  );
}
