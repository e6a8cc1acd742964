import { useMutation } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Json } from "../../../api/json";
import type { InputProps } from "../../../form/context";
import { Group as FieldGroup, ProblemLines } from "../../../form/notes";
import { shareProblems } from "../../../form/schema";
import { TextInput } from "../../../form/TextInput";
import { Button, IconButton } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { ErrorNotice } from "../../../ui/Notice";
import { mayDiscard, useWarningOnLeave } from "../../../ui/unsaved";
import { problemsOf, problemsOfGroup, runTest, testText } from "../calls";
import { GroupList } from "../GroupList";
import { type Group, withGroup } from "../model";
import { Tester } from "../Tester";
import { useGroupDraft } from "./draft";
import { GroupForm } from "./GroupForm";
import { readGroups } from "./read";

/** A node's own groups. Those that are not being edited stay as they were written. */
export function InlineGroups(props: InputProps) {
  const { field, path, value = [], problems, onChange } = props;
  // The index of the open group, or -1 for a new one.
  const [open, setOpen] = useState<number>();
  const groups = readGroups(value);
  if (!groups || !Array.isArray(value)) return <TextInput {...props} field={{ ...field, kind: "value" }} />;
  const pathOf = (index: number): string => `${path}[${index}]`;
  const shared = shareProblems(problems, [...groups.keys()].map(pathOf));
  const remove = (index: number): void => onChange(value.length > 1 ? value.toSpliced(index, 1) : undefined);
  const put = (index: number, group: Group): void => onChange(withGroup(value, index, group as Json));
  return (
    <FieldGroup {...props} problems={shared.rest}>
      <GroupList
        groups={groups}
        title={({ name }, index) => (
          <button type="button" className="policy-open clip" onClick={() => setOpen(index)}>
            {name || "Unnamed"}
          </button>
        )}
        tools={({ name }, index) => <IconButton label={`Remove ${name}`} icon={Trash2} onClick={() => remove(index)} />}
        below={(index) => <ProblemLines problems={shared.at(pathOf(index))} path={pathOf(index)} />}
      />
      <Button icon={Plus} className="form-add" onClick={() => setOpen(-1)}>
        Add a group
      </Button>
      {open !== undefined && (
        <GroupDialog groups={groups} index={open} onApply={(group) => put(open, group)} onClose={() => setOpen(undefined)} />
      )}
    </FieldGroup>
  );
}

/** The id that the server gives a group that has none. */
const idOf = (name: string): string | undefined =>
  [...(name.toLowerCase().match(/[\p{L}\p{Nd}_]+/gu) ?? []).join("-")].slice(0, 64).join("").replace(/-$/, "") || undefined;

interface GroupDialogProps {
  groups: Group[];
  index: number;
  onApply: (group: Group) => void;
  onClose: () => void;
}

function GroupDialog({ groups, index, onApply, onClose }: GroupDialogProps) {
  const original = groups[index];
  const draft = useGroupDraft(original);
  useWarningOnLeave(draft.edited);
  // A budget goes by its group's id, so a new name must not change that.
  const withId = (group: Group): Group =>
    original && group.name !== original.name ? { ...group, id: group.id ?? idOf(original.name) } : group;
  const refusalsIn = (error: unknown) => problemsOfGroup(problemsOf(error), index < 0 ? groups.length : index);
  const apply = useMutation({
    meta: { showsError: true },
    async mutationFn(group: Group) {
      await runTest(testText({ groups: withGroup(groups, index, group), content: "", attemptsToSimulate: 1 })).catch((error) => {
        // Another group's problem does not hold this one back.
        if (problemsOf(error).length === 0 || refusalsIn(error).length > 0) throw error;
      });
    },
    onSuccess(_, group) {
      onApply(group);
      onClose();
    },
  });
  const submit = (): void => {
    const group = draft.finish();
    if (group) apply.mutate(withId(group));
  };
  const close = async (): Promise<void> => {
    if (!draft.edited || (await mayDiscard())) onClose();
  };
  const refusals = refusalsIn(apply.error);
  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" look="primary" busy={apply.isPending}>
        Apply
      </Button>
    </>
  );
  return (
    <Dialog title={original?.name || "New group"} shape="wide" footer={footer} onSubmit={submit} onClose={close}>
      {refusals.length === 0 && <ErrorNotice error={apply.error} />}
      <div className="policy-columns">
        <GroupForm draft={draft} refusals={refusals} onEdit={apply.reset} />
        <Tester
          groups={withGroup(groups, index, withId(draft.trial))}
          unfinished={draft.unfinished}
          kind={original?.appliesTo[0]}
        />
      </div>
    </Dialog>
  );
}
