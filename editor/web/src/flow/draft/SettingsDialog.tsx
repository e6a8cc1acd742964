import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Notifications } from "./Notifications";
import { Properties } from "./Properties";
import { edit, useDraft } from "./store";

export const rename = (name: string): void => edit((flow) => ({ ...flow, name }), "flow name");

const describe = (text: string): void => edit((flow) => ({ ...flow, description: text || undefined }), "flow description");

export function SettingsDialog({ onClose }: { onClose: () => void }) {
  const { id, name, description = "" } = useDraft(({ flow }) => flow);
  const footer = (
    <Button look="primary" type="submit">
      Done
    </Button>
  );
  return (
    <Dialog title="Flow settings" shape="drawer" footer={footer} onSubmit={onClose} onClose={onClose}>
      <Field label="Name" error={name ? undefined : "A flow needs a name."}>
        {(control) => <input {...control} className="input" value={name} onChange={({ target }) => rename(target.value)} />}
      </Field>
      <Field label="Description" help="What the flow is for, and whom to ask about it.">
        {(control) => (
          <textarea
            {...control}
            className="input"
            rows={4}
            value={description}
            onChange={({ target }) => describe(target.value)}
          />
        )}
      </Field>
      <Properties />
      <Notifications />
      <Field label="Id" help="It names the flow in addresses and on the command line, and cannot be changed.">
        {(control) => <input {...control} className="input mono" value={id} readOnly />}
      </Field>
    </Dialog>
  );
}
