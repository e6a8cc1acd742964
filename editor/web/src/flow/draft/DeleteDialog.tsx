import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, queryClient } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { counted } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { getStatus, readOnce } from "./calls";
import { type Disposal, DisposalChoice, inNodesThatGo, total, waitingOf } from "./Disposal";
import type { Saver } from "./saver";

export function DeleteDialog({ saver, onClose }: { saver: Saver; onClose: () => void }) {
  const { id } = saver;
  const { flow } = saver.now;
  const [, navigate] = useLocation();
  const [disposal, setDisposal] = useState<Disposal>("deadLetter");
  const status = useQuery({ queryKey: ["delete-preview", id], queryFn: () => getStatus(id), ...readOnce });
  const holding = Object.entries(status.data?.nodes ?? {}).filter(([, node]) => node.waiting > 0);
  const waiting = Object.fromEntries(holding.map(([node, counts]) => [node, counts.waiting]));
  const holds = holding.length > 0;
  const deleting = useMutation({
    meta: { showsError: true },
    mutationFn: async () => {
      const header = { "If-Match": await saver.saved() };
      await api.DELETE("/api/flows/{id}", { params: { path: { id }, header, query: { waiting: holds ? disposal : undefined } } });
    },
    onSuccess: () => {
      saver.discard();
      void queryClient.invalidateQueries({ queryKey: ["flows"] });
      toast(`Deleted ${flow.name || id}.`);
      navigate("/flows");
    },
    onError: () => status.refetch(),
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="danger" busy={deleting.isPending} disabled={!status.data} onClick={() => deleting.mutate()}>
        {holds && disposal === "purge" ? `Purge ${counted(total(waiting), "record")} and delete` : "Delete flow"}
      </Button>
    </>
  );
  return (
    <Dialog title={`Delete ${flow.name || id}?`} footer={footer} onClose={onClose}>
      <ErrorNotice error={status.error ?? (waitingOf(deleting.error) ? null : deleting.error)} />
      <p>
        This stops the flow and deletes its draft of {counted(flow.nodes.length, "node")}, and cannot be undone. Its dead letters
        stay.
        {status.data && !holds && " No records wait in it."}
      </p>
      {holds && <DisposalChoice legend={inNodesThatGo(waiting)} value={disposal} onChange={setDisposal} />}
    </Dialog>
  );
}
