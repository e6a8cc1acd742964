import { useMutation } from "@tanstack/react-query";
import { CircleUser, KeyRound, LogOut } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Menu, MenuItem, MenuLine } from "../ui/Menu";
import { Badge } from "../ui/Notice";
import { AccountDialog } from "./AccountDialog";
import { useSession } from "./session";

export function AccountMenu() {
  const { data: session } = useSession();
  const [editing, setEditing] = useState(false);
  const signOut = useMutation({
    mutationFn: () => api.DELETE("/api/session"),
    // A fresh page holds nothing of what was shown.
    onSuccess: () => location.reload(),
  });
  if (!session?.signedIn) return null;

  const askToSignOut = async (): Promise<void> => {
    const text = "You have no password, so to get back in you will need a new link from the server's command line.";
    if (session.hasPassword || (await confirm({ title: "Sign out?", text, action: "Sign out" }))) signOut.mutate();
  };
  const trigger = (
    <Button look="quiet" icon={CircleUser} aria-label={`Account: ${session.name}`}>
      <span className="account-name clip">{session.name}</span>
    </Button>
  );
  return (
    <>
      {!session.hasPassword && (
        <Button look="quiet" icon={KeyRound} onClick={() => setEditing(true)}>
          Set a password
        </Button>
      )}
      {session.role !== "Admin" && <Badge>{session.role}</Badge>}
      <Menu trigger={trigger}>
        <MenuItem icon={KeyRound} label="Name and password…" onSelect={() => setEditing(true)} />
        <MenuLine />
        <MenuItem icon={LogOut} label="Sign out" onSelect={askToSignOut} />
      </Menu>
      {editing && <AccountDialog session={session} onClose={() => setEditing(false)} />}
    </>
  );
}
