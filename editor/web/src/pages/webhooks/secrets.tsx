import { useMutation } from "@tanstack/react-query";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copyable";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/Notice";
import { pathOf, refreshEndpoints } from "./endpoints";

export function SecretShown({ id, secret, onClose }: { id: string; secret: string; onClose: () => void }) {
  const footer = (
    <Button type="submit" look="primary">
      I have copied it
    </Button>
  );
  return (
    <Dialog title={`The secret of ${id}`} footer={footer} onSubmit={onClose} onClose={onClose}>
      <Notice tone="warn">It is shown only this once.</Notice>
      <Copyable title="Signing secret" label="Copy the secret" text={secret} />
      <p className="muted">Give it to the receiver, who checks each request with any Standard Webhooks library.</p>
    </Dialog>
  );
}

export function RotateDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const rotate = useMutation({
    // The mutation holds the secret, so it must not outlive the dialog.
    gcTime: 0,
    mutationFn: () => body(api.POST("/api/webhooks/{id}/rotate", pathOf(id))),
    onSuccess: () => void refreshEndpoints(),
  });
  if (rotate.data?.secret) return <SecretShown id={id} secret={rotate.data.secret} onClose={onClose} />;
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" busy={rotate.isPending}>
        Rotate
      </Button>
    </>
  );
  return (
    <Dialog title={`Rotate the secret of ${id}?`} footer={footer} onSubmit={rotate.mutate} onClose={onClose}>
      <p>You get a new secret. For 24 hours each request is signed with both, so the receiver has that long to switch.</p>
    </Dialog>
  );
}
