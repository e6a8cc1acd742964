import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, api, body, queryClient, sessionKey } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/Notice";
import { toast } from "../ui/toast";
import { CredentialField } from "./CredentialField";
import { type Session, setSession } from "./session";

export function AccountDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [name, setName] = useState(session.name ?? "");
  const [currentPassword, setCurrentPassword] = useState("");
  const [password, setPassword] = useState("");
  const [repeated, setRepeated] = useState("");
  const [submitted, setSubmitted] = useState(false);
  const save = useMutation({
    mutationFn: () => body(api.PUT("/api/session/account", { body: { name, password, currentPassword } })),
    async onSuccess(changed) {
      await setSession(changed);
      toast(password ? "Your password is set." : "Your name is changed.");
      onClose();
    },
    // The session may have ended, or have come to need the current password.
    onError: () => void queryClient.invalidateQueries({ queryKey: sessionKey }),
    meta: { showsError: true },
  });
  const problems = save.error instanceof ApiError ? save.error.failure.errors : undefined;
  const problem = (field: string): string | undefined => problems?.find((found) => found.field === field)?.message;
  const submit = (): void => {
    setSubmitted(true);
    if (password === repeated) save.mutate();
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" busy={save.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog
      title={session.hasPassword ? "Name and password" : "Set a password"}
      footer={footer}
      onSubmit={submit}
      onClose={onClose}
    >
      <p className="muted">
        {session.hasPassword
          ? "A new password signs out every other browser."
          : "It lets you sign in from any browser, without a link."}
      </p>
      <CredentialField label="Name" kind="username" value={name} onChange={setName} error={problem("name")} autoFocus />
      {session.needsCurrentPassword && (
        <CredentialField
          label="Current password"
          kind="current-password"
          value={currentPassword}
          onChange={setCurrentPassword}
          error={problem("currentPassword")}
        />
      )}
      <CredentialField
        label="New password"
        kind="new-password"
        value={password}
        onChange={setPassword}
        required={!session.hasPassword}
        help={session.hasPassword ? "At least 10 characters. Leave it empty to keep your password." : "At least 10 characters."}
        error={problem("password")}
      />
      <CredentialField
        label="Repeat it"
        kind="new-password"
        value={repeated}
        onChange={setRepeated}
        required={false}
        error={submitted && password !== repeated ? "The two passwords differ." : undefined}
      />
      {!problems && <ErrorNotice error={save.error} />}
    </Dialog>
  );
}
