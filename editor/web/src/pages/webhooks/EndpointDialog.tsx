import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { ChannelField } from "../channels/ChannelField";
import { dotsError, fieldError, isConflict } from "../settings/refusals";
import { type Endpoint, readSchedule, refreshEndpoints, splitList, writeSchedule } from "./endpoints";
import { SecretShown } from "./secrets";

/** The form, by the API's field names. What is left empty takes the server's default. */
function formOf(endpoint?: Endpoint) {
  return {
    id: endpoint?.id ?? "",
    url: endpoint?.url ?? "",
    secret: "",
    eventTypes: endpoint?.eventTypes?.join(", ") ?? "",
    channelId: endpoint?.channelId ?? "",
    scheduleSeconds: endpoint ? writeSchedule(endpoint.scheduleSeconds ?? []) : "5 s, 30 s, 2 min, 10 min, 1 h, 3 h, 6 h, 12 h",
    timeoutSeconds: String(endpoint?.timeoutSeconds ?? 10),
    stopAfterFailures: String(endpoint?.stopAfterFailures ?? 10),
    whenStopped: String(endpoint?.whenStopped ?? "Hold"),
    maxHeld: String(endpoint?.maxHeld ?? 1_000_000),
  };
}

type Form = ReturnType<typeof formOf>;

const numberOf = (text: string): number | undefined => (text ? Number(text) : undefined);

const requestOf = (form: Form) => ({
  url: form.url,
  secret: form.secret,
  eventTypes: splitList(form.eventTypes),
  channelId: form.channelId,
  scheduleSeconds: readSchedule(form.scheduleSeconds),
  timeoutSeconds: numberOf(form.timeoutSeconds),
  stopAfterFailures: numberOf(form.stopAfterFailures),
  whenStopped: form.whenStopped === "Skip" ? ("Skip" as const) : ("Hold" as const),
  maxHeld: numberOf(form.maxHeld),
});

interface EndpointDialogProps {
  editing?: { endpoint: Endpoint; etag: string };
  onSaved?: (id: string) => void;
  onClose: () => void;
}

export function EndpointDialog({ editing, onSaved, onClose }: EndpointDialogProps) {
  const [form, setForm] = useState(() => formOf(editing?.endpoint));
  // The page goes on reading the endpoint, and the form must stand on the version that filled it.
  const [header] = useState(editing ? { "If-Match": editing.etag } : { "If-None-Match": "*" as const });
  const id = form.id.trim();
  function done(): void {
    onClose();
    onSaved?.(id);
  }
  const save = useMutation({
    meta: { showsError: true },
    gcTime: 0,
    mutationFn: () => body(api.PUT("/api/webhooks/{id}", { params: { path: { id }, header }, body: requestOf(form) })),
    onSuccess({ secret }) {
      void refreshEndpoints();
      if (secret) return;
      toast(`Saved ${id}`);
      done();
    },
  });
  if (save.data?.secret) return <SecretShown id={id} secret={save.data.secret} onClose={done} />;

  const unsent: Partial<Form> = {
    id: dotsError(id),
    scheduleSeconds: readSchedule(form.scheduleSeconds) ? undefined : "Write each wait as a number with s, min, h or d.",
  };
  const taken = !editing && isConflict(save.error) ? { id: "An endpoint with this name exists already." } : {};
  const errorOf = (name: keyof Form) => ({ ...unsent, ...taken })[name] ?? fieldError(save.error, name);
  const bind = (name: keyof Form) => ({
    className: "input",
    value: form[name],
    onChange: ({ target }: { target: { value: string } }) => setForm({ ...form, [name]: target.value }),
  });
  const field = (name: keyof Form, label: string, help: string, more: object = {}) => (
    <Field label={label} help={help} error={errorOf(name)}>
      {(control) => <input {...control} {...bind(name)} autoComplete="off" spellCheck={false} {...more} />}
    </Field>
  );
  const ready = id && form.url && !unsent.id && !unsent.scheduleSeconds;
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!ready} busy={save.isPending}>
        {editing ? "Save" : "Create"}
      </Button>
    </>
  );
  const secretHelp = editing
    ? "Leave it empty to keep the secret. One that you type replaces it at once."
    : "Leave it empty to have one made.";
  return (
    <Dialog
      title={editing ? `Edit ${id}` : "New endpoint"}
      shape="drawer"
      footer={footer}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      {!(Object.keys(form) as (keyof Form)[]).some(errorOf) && <ErrorNotice error={save.error} />}
      {!editing && field("id", "Name", "Lower-case letters, digits, - and _. It cannot be changed later.")}
      {field("url", "Address", "It is stored encrypted, and a credential in it is shown as ***.", { placeholder: "https://" })}
      {field("eventTypes", "Event types", "With commas between them. Leave it empty to send every type.")}
      {field("secret", "Signing secret", secretHelp, { placeholder: "whsec_…" })}
      <h3 className="drawer-part">When it fails</h3>
      {field("scheduleSeconds", "Retry after", "One wait for each retry. Each varies by up to 20%.")}
      <div className="field-pair">
        {field("timeoutSeconds", "Timeout, in seconds", "", { type: "number", step: "any" })}
        {field("stopAfterFailures", "Stop after failures in a row", "0 never stops it.", { type: "number" })}
        <Field label="New events while it is stopped">
          {(control) => (
            <select {...control} {...bind("whenStopped")}>
              <option value="Hold">Keep them</option>
              <option value="Skip">Skip them</option>
            </select>
          )}
        </Field>
        {form.whenStopped === "Hold" && field("maxHeld", "Keep at most", "", { type: "number" })}
      </div>
      <ChannelField
        label="Alert channel"
        none="The default channel"
        error={errorOf("channelId")}
        value={form.channelId || undefined}
        onChange={(channelId = "") => setForm((current) => ({ ...current, channelId }))}
      />
    </Dialog>
  );
}
