import { useMutation } from "@tanstack/react-query";
import { FileUp } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import { api, body, queryClient } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { ProblemList, problemsOf, tally } from "./ProblemList";
import { useFileDrop } from "./useFileDrop";

/** With a `file`, it imports that at once. */
export function ImportDialog({ onClose, file }: { onClose: () => void; file?: File }) {
  const [, navigate] = useLocation();
  const [text, setText] = useState("");
  const picker = useRef<HTMLInputElement>(null);
  const open = (id: string): void => {
    onClose();
    navigate(`/flows/${id}`);
  };
  const { mutate, data, error, isPending, variables } = useMutation({
    meta: { showsError: true },
    // As bytes, since it is the server that knows the encodings.
    mutationFn: (source: Blob) => body(api.POST("/api/flows/import", { body: source as never, bodySerializer: () => source })),
    onSuccess: ({ id, problems }) => {
      void queryClient.invalidateQueries({ queryKey: ["flows"] });
      if (problems.length > 0) return;
      toast(`Imported as the draft ${id}.`);
      open(id);
    },
  });

  // The page behind may hand over the same drop.
  const lastFile = useRef<File>(undefined);
  const importFile = useCallback(
    (chosen: File | undefined) => {
      if (!chosen || chosen === lastFile.current) return;
      lastFile.current = chosen;
      mutate(chosen);
    },
    [mutate],
  );
  useEffect(() => importFile(file), [file, importFile]);
  useFileDrop(importFile);

  const source = variables instanceof File ? variables.name : "The text";
  if (data?.problems.length) {
    const footer = (
      <Button look="primary" type="submit" autoFocus>
        Open the draft
      </Button>
    );
    return (
      <Dialog title="Import a flow" shape="wide" footer={footer} onSubmit={() => open(data.id)} onClose={onClose}>
        <Notice tone="warn">
          {source} is now the draft <strong>{data.id}</strong>, with {tally(data.problems)}.
          {data.errors.length > 0 && " It can be deployed once the errors are fixed."}
        </Notice>
        <ProblemList problems={data.problems} lines />
      </Dialog>
    );
  }

  const refusals = problemsOf(error);
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" type="submit" busy={isPending} disabled={text.trim() === ""}>
        Import
      </Button>
    </>
  );
  return (
    <Dialog title="Import a flow" shape="wide" footer={footer} onSubmit={() => mutate(new Blob([text]))} onClose={onClose}>
      {refusals ? <Notice tone="bad">{source} cannot be imported. Nothing was changed.</Notice> : <ErrorNotice error={error} />}
      {refusals && <ProblemList problems={refusals} lines />}
      <div className="import-drop">
        <FileUp />
        <span className="grow">Drop a flow file here. It becomes a new draft, and no running flow changes.</span>
        <Button disabled={isPending} onClick={() => picker.current?.click()}>
          Choose a file
        </Button>
        <input
          ref={picker}
          type="file"
          hidden
          aria-label="Flow file"
          onChange={({ target }) => {
            importFile(target.files?.[0]);
            // So that the same file can be chosen again once it is fixed.
            target.value = "";
          }}
        />
      </div>
      <Field label="Or paste its text">
        {(control) => (
          <textarea
            {...control}
            className="input mono flow-text"
            rows={9}
            spellCheck={false}
            value={text}
            onChange={({ target }) => setText(target.value)}
            onPaste={({ clipboardData }) => importFile(clipboardData.files[0])}
          />
        )}
      </Field>
    </Dialog>
  );
}
