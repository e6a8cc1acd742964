import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { queryClient } from "../../api/client";
import { Editable } from "../../ui/access";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { counted } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { mayDiscard, useWarningOnLeave } from "../../ui/unsaved";
import { dotsError, fieldError, isConflict } from "./refusals";
import { newRow, objectText, rowErrors } from "./rows";
import { SetConflict } from "./SetConflict";
import type { SetKind } from "./setKinds";
import { deleteSet, type StoredSet, setListKey, writeSet } from "./sets";
import { ValueRows } from "./ValueRows";

/** Edits the set `id` as it was `opened`, or without them a new one. */
export function SetDrawer({
  kind,
  id,
  opened,
  onClose,
}: {
  kind: SetKind;
  id?: string;
  opened?: StoredSet;
  onClose: () => void;
}) {
  const [base, setBase] = useState(opened);
  const [rows, setRows] = useState(() => opened?.rows ?? [newRow()]);
  const [typedName, setName] = useState(id ?? "");
  const [checked, setChecked] = useState(false);
  const name = id ?? typedName.trim();
  const errors = rowErrors(rows);
  const edited = objectText(rows) !== objectText(base?.rows ?? []);
  useWarningOnLeave(edited);

  const change = useMutation({
    meta: { showsError: true },
    mutationFn: ({ done, etag }: { done: "Saved" | "Deleted"; etag?: string }) =>
      done === "Saved" ? writeSet(kind, name, rows, etag) : deleteSet(kind, name, etag),
    onSuccess(_, { done }) {
      toast(`${done} ${name}`);
      onClose();
    },
    onSettled: () => void queryClient.invalidateQueries({ queryKey: setListKey(kind) }),
  });
  function save(etag?: string): void {
    setChecked(true);
    if (errors.size === 0) change.mutate({ done: "Saved", etag });
  }
  async function remove({ rows: stored, etag }: StoredSet): Promise<void> {
    const text = `This deletes ${counted(stored.length, "value")}. Records fail in any node that still reads from it.`;
    if (await confirm({ title: `Delete ${name}?`, text, action: "Delete" })) change.mutate({ done: "Deleted", etag });
  }
  async function close(): Promise<void> {
    if (!edited || (await mayDiscard())) onClose();
  }
  function take(theirs: StoredSet): void {
    setBase(theirs);
    setRows(theirs.rows);
    change.reset();
  }

  const conflict = isConflict(change.error);
  const nameError =
    dotsError(name) ?? (conflict && !id ? `A ${kind.one} with this name exists already.` : fieldError(change.error, "id"));
  const footer = (
    <>
      {base && (
        <Button needs="settings.edit" icon={Trash2} onClick={() => remove(base)}>
          Delete
        </Button>
      )}
      <span className="grow" />
      <Button onClick={close}>Cancel</Button>
      <Button
        needs="settings.edit"
        type="submit"
        look="primary"
        disabled={!name || Boolean(dotsError(name))}
        busy={change.isPending}
      >
        {id ? "Save" : "Create"}
      </Button>
    </>
  );
  return (
    <Dialog title={id ?? `New ${kind.one}`} shape="drawer" footer={footer} onSubmit={() => save(base?.etag)} onClose={close}>
      {id ? (
        <p className="muted">{kind.use(id)} Running flows see a change at once.</p>
      ) : (
        <Field label="Name" error={nameError} help={kind.use(name || "NAME")}>
          {(control) => (
            <input
              {...control}
              className="input mono"
              value={typedName}
              onChange={(event) => {
                setName(event.target.value);
                change.reset();
              }}
            />
          )}
        </Field>
      )}
      {conflict && id ? (
        <SetConflict kind={kind} id={id} onTake={take} onOverwrite={save} />
      ) : (
        !nameError && <ErrorNotice error={change.error} />
      )}
      <Editable needs="settings.edit">
        <ValueRows rows={rows} errors={checked ? errors : undefined} onChange={setRows} />
      </Editable>
    </Dialog>
  );
}
