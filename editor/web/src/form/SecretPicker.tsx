import { useQuery } from "@tanstack/react-query";
import { KeyRound, Settings } from "lucide-react";
import { useLocation } from "wouter";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem, MenuLine } from "../ui/Menu";
import { secretNamesQuery } from "./expression/names";
import { stepTo } from "./expression/syntax";

export function SecretPicker({ onPick }: { onPick: (reference: string) => void }) {
  return (
    <Menu trigger={<IconButton label="Use a stored secret" icon={KeyRound} />}>
      <StoredSecrets onPick={onPick} />
    </Menu>
  );
}

function StoredSecrets({ onPick }: { onPick: (reference: string) => void }) {
  const { data: names, error } = useQuery({ ...secretNamesQuery, staleTime: 0 });
  const [, navigate] = useLocation();
  return (
    <>
      <div className="form-secrets">
        {names?.map((name) => (
          <MenuItem key={name} label={name} icon={KeyRound} onSelect={() => onPick(`{{ secrets${stepTo(name)} }}`)} />
        ))}
      </div>
      {!names?.length && (
        <MenuItem disabled label={error?.message ?? (names ? "No secret is stored yet" : "Loading…")} onSelect={() => {}} />
      )}
      <MenuLine />
      <MenuItem label="Manage secrets" icon={Settings} onSelect={() => navigate("/settings/secrets")} />
    </>
  );
}
