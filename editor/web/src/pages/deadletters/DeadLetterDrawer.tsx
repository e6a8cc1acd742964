import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { Link } from "wouter";
import { ApiError, api, body, queryClient, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Dialog } from "../../ui/Dialog";
import { bytes, count, dateTime } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { saveFile } from "../../ui/saveFile";
import { toast } from "../../ui/toast";
import { NodeLink, PayloadPart, TextPart } from "../records/parts";

type Details = Schemas["DeadLetterDetails"];

export const deadLetterListKey = ["dead-letters"];

export function DeadLetterDrawer({ id, onClose }: { id: string; onClose: () => void }) {
  const params = { path: { id } };
  const { data, error, isPending } = useQuery({
    queryKey: ["dead-letter", id],
    queryFn: () => body(api.GET("/api/deadletters/{id}", { params })),
    gcTime: 0,
  });
  const discard = useMutation({
    meta: { showsError: true },
    mutationFn: () => api.DELETE("/api/deadletters/{id}", { params }),
    onSuccess() {
      toast("Discarded 1 dead letter");
      onClose();
      void queryClient.invalidateQueries({ queryKey: deadLetterListKey });
    },
  });
  async function askToDiscard({ payloadSize }: Details): Promise<void> {
    const text = `Its record (${bytes(payloadSize)}) will never be delivered. This cannot be undone.`;
    if (await confirm({ title: "Discard 1 dead letter?", text, action: "Discard" })) discard.mutate();
  }
  const gone = error instanceof ApiError && error.failure.status === 404;
  const footer = data && !gone && (
    <Button icon={Trash2} busy={discard.isPending} onClick={() => askToDiscard(data)}>
      Discard
    </Button>
  );
  return (
    <Dialog title="Dead letter" shape="drawer" footer={footer} onClose={onClose}>
      {gone ? (
        <Notice tone="warn">There is no such dead letter. It may have been discarded.</Notice>
      ) : (
        <ErrorNotice error={error ?? discard.error} />
      )}
      {isPending && <Loading />}
      {data && (
        <>
          <TextPart title="Error" text={data.error} />
          {data.pinError && <TextPart title="Error behind the failure pin" text={data.pinError} />}
          <Facts letter={data} />
          <PayloadPart record={data} download={() => download(id)} />
          <TextPart title="Meta" text={data.meta} />
        </>
      )}
    </Dialog>
  );
}

async function download(id: string): Promise<void> {
  const call = api.GET("/api/deadletters/{id}/payload", { params: { path: { id } }, parseAs: "blob" });
  const { response, data } = await call;
  saveFile(response.headers.get("Content-Disposition")?.split("filename=")[1] ?? id, data ?? new Blob());
}

function Facts({ letter }: { letter: Details }) {
  const { flow, node, failedNode } = letter;
  return (
    <dl className="facts">
      <dt>Flow</dt>
      <dd>
        <Link to={`/flows/${flow}`}>{flow}</Link> <span className="muted">revision {letter.revision}</span>
      </dd>
      <dt>Failed in</dt>
      <dd>
        <NodeLink flow={flow} node={failedNode} />
      </dd>
      {node !== failedNode && (
        <>
          <dt>Sent by</dt>
          <dd>
            <NodeLink flow={flow} node={node} />
          </dd>
        </>
      )}
      <dt>Time</dt>
      <dd>{dateTime(letter.failedAt)}</dd>
      <dt>Attempts</dt>
      <dd>{count(letter.attempts)}</dd>
      {letter.reason && (
        <>
          <dt>Why it ended</dt>
          <dd>{letter.reason}</dd>
        </>
      )}
      <dt>Record</dt>
      <dd>
        <code>{letter.recordId}</code>
      </dd>
    </dl>
  );
}
