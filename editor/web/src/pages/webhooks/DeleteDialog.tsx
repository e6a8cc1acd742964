import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { type Disposal, DisposalChoice } from "../../flow/draft/Disposal";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toast";
import type { Endpoint } from "./endpoints";

export function DeleteDialog({ endpoint: { id, waiting }, onClose }: { endpoint: Endpoint; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [disposal, setDisposal] = useState<Disposal>("deadLetter");
  const remove = useMutation({
    mutationFn: () => api.DELETE("/api/webhooks/{id}", { params: { path: { id }, query: { waiting: disposal } } }),
    onSuccess() {
      toast(`Deleted ${id}`);
      navigate("/webhooks");
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="danger" busy={remove.isPending} onClick={() => remove.mutate()}>
        Delete
      </Button>
    </>
  );
  return (
    <Dialog title={`Delete the endpoint ${id}?`} footer={footer} onClose={onClose}>
      <p>It gets no more events, and its secret cannot be brought back. Its past deliveries stay under Exchanges.</p>
      {waiting > 0 && (
        <DisposalChoice
          legend={`${counted(waiting, "delivery waits", "deliveries wait")} for it.`}
          value={disposal}
          onChange={setDisposal}
        />
      )}
    </Dialog>
  );
}
