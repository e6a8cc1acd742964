import "./session.css";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import logo from "../app/logo.svg";
import { ErrorNotice } from "../ui/Notice";
import { Loading, useTitle } from "../ui/Page";
import { holdCalls } from "./holdCalls";
import { Join } from "./Join";
import { SignIn } from "./SignIn";
import { invitationToken, type Session, useSession } from "./session";

api.use(holdCalls);

/** Shows its children once someone is signed in. If the session then ends they stay, behind a dialog. */
export function SessionGate({ children }: { children: ReactNode }) {
  const { data: session, error } = useSession();
  const [admitted, setAdmitted] = useState(false);
  const [invitation, setInvitation] = useState(invitationToken);
  if (session?.signedIn && !admitted) setAdmitted(true);

  if (!session && !error) return <Loading />;
  if (invitation !== undefined) {
    return (
      <SignInPage title="Join" heading="Join Pinflow">
        <Join token={invitation} onDone={() => setInvitation(undefined)} />
      </SignInPage>
    );
  }
  if (!session || !admitted)
    return (
      <SignInPage title="Sign in" heading="Sign in to Pinflow">
        {session ? <SignIn session={session} /> : <ErrorNotice error={error} />}
      </SignInPage>
    );
  return (
    <>
      {children}
      {!session.signedIn && <SignInAgain session={session} />}
    </>
  );
}

function SignInPage({ title, heading, children }: { title: string; heading: string; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="sign-in-page">
      <div className="sign-in card stack">
        <img src={logo} alt="" width={36} height={36} />
        <h1>{heading}</h1>
        {children}
      </div>
    </main>
  );
}

function SignInAgain({ session }: { session: Session }) {
  const [opener] = useState(document.activeElement);
  return (
    <Dialog.Root open>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay sign-in-page">
          <Dialog.Content
            className="sign-in card stack"
            // The page behind has keys of its own.
            onKeyDown={(event) => event.stopPropagation()}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Dialog.Title>Sign in again</Dialog.Title>
            <Dialog.Description className="muted">
              Your session has ended. Keep this tab open, and you will go on where you were.
            </Dialog.Description>
            <SignIn session={session} />
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
