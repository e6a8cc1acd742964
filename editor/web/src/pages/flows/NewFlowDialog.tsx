import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, body, sendText } from "../../api/client";
import { type JsonObject, jsonText, parseJson } from "../../api/json";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice } from "../../ui/Notice";
import { slug } from "../../ui/slug";
import { type Template, TemplateChoice } from "./Templates";

const blank = '{"format": 1, "nodes": [], "wires": []}';

export function NewFlowDialog({ template, onClose }: { template?: Template; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState(template?.name ?? "");
  const [start, setStart] = useState(template);
  const choose = (chosen: Template | undefined): void => {
    if (typed === "" || typed === start?.name) setTyped(chosen?.name ?? "");
    setStart(chosen);
  };
  const name = typed.trim();
  const create = useMutation({
    meta: { showsError: true },
    // An import never overwrites: it numbers an id that is taken.
    mutationFn: () =>
      body(
        api.POST(
          "/api/flows/import",
          sendText(jsonText({ ...(parseJson(start?.file ?? blank) as JsonObject), id: slug(name, "flow"), name })),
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
      <TemplateChoice chosen={start} onChoose={choose} />
      <ErrorNotice error={create.error} />
    </Dialog>
  );
}
