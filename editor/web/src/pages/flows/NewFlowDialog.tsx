import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, body, sendText } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice } from "../../ui/Notice";
import { slug } from "../../ui/slug";

export function NewFlowDialog({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const create = useMutation({
    meta: { showsError: true },
    // An import never overwrites: it numbers an id that is taken.
    mutationFn: () =>
      body(
        api.POST(
          "/api/flows/import",
          sendText(JSON.stringify({ format: 1, id: slug(name, "flow"), name, nodes: [], wires: [] })),
        ),
      ),
    onSuccess: ({ id }) => navigate(`/flows/${id}`),
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!name} busy={create.isPending}>
        Create
      </Button>
    </>
  );
  const help = name
    ? `Its id will be ${slug(name, "flow")}, with a number added if that is taken.`
    : "Say what it does, such as “Orders to the warehouse”.";
  return (
    <Dialog title="New flow" footer={footer} onSubmit={create.mutate} onClose={onClose}>
      <Field label="Name" help={help}>
        {(control) => (
          <input
            {...control}
            className="input"
            maxLength={200}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        )}
      </Field>
      <ErrorNotice error={create.error} />
    </Dialog>
  );
}
