import "./policies.css";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice } from "../../ui/Notice";
import { createPolicy } from "./calls";
import { Check, TextField } from "./group/inputs";
import { newGroup } from "./model";

/** It comes after the groups that are added later, which would otherwise never be reached. */
const catchAll = { ...newGroup("Any error"), priority: 100 };

export function NewPolicyDialog({ onCreated, onClose }: { onCreated: (id: string) => void; onClose: () => void }) {
  const [name, setName] = useState("");
  const [withGroup, setWithGroup] = useState(true);
  const create = useMutation({
    meta: { showsError: true },
    mutationFn: () => createPolicy({ name: name.trim(), groups: withGroup ? [catchAll] : [] }),
    onSuccess({ id }) {
      onClose();
      onCreated(id);
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!name.trim()} busy={create.isPending}>
        Create
      </Button>
    </>
  );
  return (
    <Dialog title="New policy" footer={footer} onSubmit={create.mutate} onClose={onClose}>
      <TextField label="Name" help="Say what it is for, such as “Partner APIs”." value={name} onChange={setName} />
      <Check label="Start with a group that retries any error" checked={withGroup} onChange={setWithGroup} />
      <ErrorNotice error={create.error} />
    </Dialog>
  );
}
