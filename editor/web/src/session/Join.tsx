import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, api, body, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Loading } from "../ui/Page";
import { CredentialField } from "./CredentialField";
import { setSession, useSession } from "./session";

interface JoinProps {
  token: string;
  onDone: () => void;
}

/** What an invitation's link opens. */
export function Join({ token, onDone }: JoinProps) {
  const { data: invited, error } = useQuery({
    queryKey: ["invited"],
    queryFn: () => body(api.POST("/api/session/invitation/preview", { body: { token } })),
    staleTime: "static",
  });
  if (invited) return <JoinForm invited={invited} token={token} onDone={onDone} />;
  if (!error) return <Loading />;
  const refused = error instanceof ApiError && error.failure.status === 401;
  return (
    <>
      <Notice tone="warn">{refused ? `${error.message}. Ask an Admin for a new one.` : error.message}</Notice>
      <Button onClick={onDone}>I have an account</Button>
    </>
  );
}

function JoinForm({ invited, token, onDone }: JoinProps & { invited: Schemas["Invited"] }) {
  const current = useSession().data?.name;
  const [name, setName] = useState(invited.name);
  const [password, setPassword] = useState("");
  const [repeated, setRepeated] = useState("");
  const [submitted, setSubmitted] = useState(false);
  const join = useMutation({
    mutationFn: () => body(api.POST("/api/session/invitation", { body: { token, name, password } })),
    async onSuccess(session) {
      await setSession(session);
      onDone();
    },
    meta: { showsError: true },
  });
  const problems = join.error instanceof ApiError ? join.error.failure.errors : undefined;
  const problem = (field: string): string | undefined => problems?.find((found) => found.field === field)?.message;
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        setSubmitted(true);
        if (password === repeated) join.mutate();
      }}
    >
      <p>
        {invited.by} has invited you as <strong>{invited.role}</strong>. Choose a name and a password.
      </p>
      {current && !join.isSuccess && (
        <Notice tone="warn" actions={<Button onClick={onDone}>Stay</Button>}>
          This browser is signed in as {current}. Joining makes a new user.
        </Notice>
      )}
      <CredentialField label="Name" kind="username" value={name} onChange={setName} error={problem("name")} autoFocus />
      <CredentialField
        label="Password"
        kind="new-password"
        value={password}
        onChange={setPassword}
        help="At least 10 characters."
        error={problem("password")}
      />
      <CredentialField
        label="Repeat it"
        kind="new-password"
        value={repeated}
        onChange={setRepeated}
        error={submitted && password !== repeated ? "The two passwords differ." : undefined}
      />
      {!problems && <ErrorNotice error={join.error} />}
      <Button type="submit" look="primary" busy={join.isPending}>
        Join
      </Button>
    </form>
  );
}
