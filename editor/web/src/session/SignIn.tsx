import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/Notice";
import { CredentialField } from "./CredentialField";
import { type Session, setSession } from "./session";

/** The ways in that this server has. */
export function SignIn({ session: { hasPassword, linkRefusal } }: { session: Session }) {
  return (
    <>
      {linkRefusal && (
        <Notice tone="warn">
          {linkRefusal}. {hasPassword ? "Use your password, or make a new link." : "Make a new one."}
        </Notice>
      )}
      {hasPassword ? (
        <>
          <PasswordForm />
          <details className="sign-in-help">
            <summary>Forgot your password?</summary>
            <div className="stack">
              <p>An Admin can remove your user and invite you again. The Admin who joined first can use a link instead.</p>
              <LinkHelp />
            </div>
          </details>
        </>
      ) : (
        <LinkHelp />
      )}
    </>
  );
}

function LinkHelp() {
  return (
    <div className="stack">
      <p>Run this where the server runs, and open the link that it prints in a new tab:</p>
      <pre className="record-text">pinflow login-link</pre>
      <p className="muted">
        Add <code>--data</code> if the server was started with it. Once you are in, you can set a password.
      </p>
    </div>
  );
}

function PasswordForm() {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const signIn = useMutation({
    mutationFn: () => body(api.POST("/api/session", { body: { name, password } })),
    onSuccess: setSession,
    meta: { showsError: true },
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate();
      }}
    >
      <CredentialField label="Name" kind="username" value={name} onChange={setName} autoFocus />
      <CredentialField label="Password" kind="current-password" value={password} onChange={setPassword} />
      <ErrorNotice error={signIn.error} />
      <Button type="submit" look="primary" busy={signIn.isPending}>
        Sign in
      </Button>
    </form>
  );
}
