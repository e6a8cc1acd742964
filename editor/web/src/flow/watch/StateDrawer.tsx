import "../../pages/pages.css";
import "../../pages/settings/settings.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, sendText } from "../../api/client";
import { stateQuery } from "../../api/state";
import { isConflict } from "../../pages/settings/refusals";
import { objectText, rowErrors, rowsOf } from "../../pages/settings/rows";
import type { StoredSet } from "../../pages/settings/sets";
import { ValueRows } from "../../pages/settings/ValueRows";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { toast } from "../../ui/toast";
import { mayDiscard, useWarningOnLeave } from "../../ui/unsaved";

/** Follows what a flow keeps, until the user starts to edit it. */
export function StateDrawer({ flow, onClose }: { flow: string; onClose: () => void }) {
  const { data, error, isPending, refetch } = useQuery({ ...stateQuery(flow), refetchInterval: 1000, gcTime: 0 });
  // Rows go by their place, so that a new value does not take the focus from its input.
  const stored = useMemo(
    () => data && { etag: data.etag, rows: rowsOf(data.text).map((row, at) => ({ ...row, id: -at })) },
    [data],
  );
  const [edited, setEdited] = useState<StoredSet>();
  const shown = edited ?? stored;
  const [checked, setChecked] = useState(false);
  const errors = rowErrors(shown?.rows ?? []);
  useWarningOnLeave(Boolean(edited));

  const write = useMutation({
    meta: { showsError: true },
    mutationFn: ({ etag, rows }: StoredSet) =>
      api.PUT("/api/flows/{id}/state", {
        params: { path: { id: flow }, header: { "If-Match": etag } },
        ...sendText(`{"values":${objectText(rows)}}`),
      }),
    onSuccess() {
      toast("Saved the state");
      onClose();
    },
  });
  function save(etag?: string): void {
    setChecked(true);
    if (edited && errors.size === 0) write.mutate({ ...edited, etag: etag ?? edited.etag });
  }
  function dropEdits(): void {
    setEdited(undefined);
    write.reset();
    void refetch();
  }
  async function close(): Promise<void> {
    if (!edited || (await mayDiscard())) onClose();
  }

  const choices = (
    <>
      <Button onClick={dropEdits}>Show the new state</Button>
      <Button onClick={() => save("*")}>Overwrite with mine</Button>
    </>
  );
  const footer = (
    <>
      <span className="grow" />
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!edited} busy={write.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog title="State" shape="drawer" footer={footer} onSubmit={() => save()} onClose={close}>
      <p className="muted">
        What this flow keeps between records and runs. Its nodes read a value as <code>{"{{ state.KEY }}"}</code>, and see a
        change at once.
      </p>
      {isConflict(write.error) ? (
        <Notice tone="bad" actions={choices}>
          The state changed while you were editing. Your values are still below.
        </Notice>
      ) : (
        <ErrorNotice error={write.error ?? error} />
      )}
      {isPending && <Loading />}
      {!edited && stored?.rows.length === 0 && (
        <Notice tone="neutral">Nothing is kept yet. Add a Set state node to the flow, or a first value here.</Notice>
      )}
      {shown && (
        <ValueRows rows={shown.rows} errors={checked ? errors : undefined} onChange={(rows) => setEdited({ ...shown, rows })} />
      )}
    </Dialog>
  );
}
