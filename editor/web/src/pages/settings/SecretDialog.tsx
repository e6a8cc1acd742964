import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, queryClient } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { dotsError, fieldError, isConflict } from "./refusals";

export const secretListKey = ["secret-list"];

export function SecretDialog({ replacing, onClose }: { replacing?: string; onClose: () => void }) {
  const [typedName, setName] = useState(replacing ?? "");
  const [value, setValue] = useState("");
  const name = typedName.trim();
  const save = useMutation({
    meta: { showsError: true },
    // The mutation holds the value, so it must not outlive the dialog.
    gcTime: 0,
    mutationFn: () =>
      api.PUT("/api/secrets/{name}", {
        params: { path: { name }, header: replacing ? {} : { "If-None-Match": "*" } },
        body: { value },
      }),
    onSuccess() {
      toast(`Saved ${name}`);
      void queryClient.invalidateQueries({ queryKey: secretListKey });
      onClose();
    },
  });
  const nameError =
    dotsError(name) ?? (isConflict(save.error) ? "A secret with this name exists already." : fieldError(save.error, "name"));
  const valueError = fieldError(save.error, "value");
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!name || !value || Boolean(dotsError(name))} busy={save.isPending}>
        {replacing ? "Replace" : "Create"}
      </Button>
    </>
  );
  const valueHelp = [
    replacing ? "The old value is lost, and running flows use the new one at once." : "It is never shown again.",
    value !== value.trim() && "It starts or ends with a space or line break, which is kept.",
  ];
  return (
    <Dialog title={replacing ? `Replace ${replacing}` : "New secret"} footer={footer} onSubmit={save.mutate} onClose={onClose}>
      <Field label="Name" error={nameError} help={`Nodes use it as {{ secrets.${name || "NAME"} }}.`}>
        {(control) => (
          <input
            {...control}
            className="input mono"
            readOnly={Boolean(replacing)}
            autoComplete="off"
            value={typedName}
            onChange={(event) => {
              setName(event.target.value);
              save.reset();
            }}
          />
        )}
      </Field>
      <Field label="Value" error={valueError} help={valueHelp.filter(Boolean).join(" ")}>
        {(control) => (
          <textarea
            {...control}
            className="input mono secret-value"
            rows={3}
            autoComplete="off"
            spellCheck={false}
            value={value}
            onChange={(event) => setValue(event.target.value)}
          />
        )}
      </Field>
      {!nameError && !valueError && <ErrorNotice error={save.error} />}
    </Dialog>
  );
}
