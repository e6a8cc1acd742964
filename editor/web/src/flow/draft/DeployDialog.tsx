import { useMutation, useQuery } from "@tanstack/react-query";
import { Rocket } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ApiError, api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { counted } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { ReasonField } from "../../ui/ReasonField";
import { toast } from "../../ui/toast";
import type { Problem } from "../model";
import { Changes } from "./Changes";
import { getDraft, getRevision, getStatus, readOnce, statusOf } from "./calls";
import { type Disposal, DisposalChoice, inNodesThatGo, listed, total, waitingOf } from "./Disposal";
import { readFlow } from "./file";
import { ProblemList, problemsOf, tally } from "./ProblemList";
import { reveal } from "./Problems";
import type { Saver } from "./saver";

function deploy(id: string, tag: string, query: { preview?: boolean; waiting?: Disposal; reason?: string }) {
  return body(api.POST("/api/flows/{id}/deploy", { params: { path: { id }, query, header: { "If-Match": tag } } }));
}

async function preview(saver: Saver) {
  const { id } = saver;
  await saver.saved();
  const [{ text, tag }, { state, revision }] = await Promise.all([getDraft(id), getStatus(id)]);
  const draft = readFlow(text);
  const [plan, running] = await Promise.all([
    deploy(id, tag, { preview: true }),
    state === "Draft" ? { ...draft, nodes: [], wires: [], properties: undefined } : getRevision(id, revision),
  ]);
  return { tag, draft, running, plan, state, revision };
}

export function DeployDialog({ saver, onClose }: { saver: Saver; onClose: () => void }) {
  const previewed = useQuery({ queryKey: ["deploy-preview", saver.id], queryFn: () => preview(saver), ...readOnce });
  const { data } = previewed;
  const [disposal, setDisposal] = useState<Disposal>("deadLetter");
  const [reason, setReason] = useState("");
  const deploying = useMutation({
    meta: { showsError: true },
    mutationFn: (waiting: Disposal | undefined) => deploy(saver.id, data?.tag ?? "", { waiting, reason }),
    onSuccess: ({ revision }) => {
      toast(`Deployed revision ${revision}.`);
      onClose();
    },
    // What was shown no longer holds: records have arrived, or the draft has changed.
    onError: (error) => (waitingOf(error) || statusOf(error) === 412 ? previewed.refetch() : undefined),
  });
  const stranded = data?.plan.stranded ?? {};
  const staying = Object.fromEntries(Object.entries(data?.plan.waiting ?? {}).filter(([node]) => !stranded[node]));
  const strands = total(stranded) > 0;
  const purges = strands && disposal === "purge";
  const pick = (problem: Problem): void => {
    onClose();
    reveal(problem);
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button
        type="submit"
        look={purges ? "danger" : "primary"}
        icon={Rocket}
        busy={deploying.isPending}
        disabled={!previewed.isSuccess}
      >
        {purges ? `Purge ${counted(total(stranded), "record")} and deploy` : "Deploy"}
      </Button>
    </>
  );
  return (
    <Dialog
      title={data ? `Deploy revision ${data.plan.revision}` : "Deploy"}
      shape="wide"
      footer={footer}
      onSubmit={() => deploying.mutate(strands ? disposal : undefined)}
      onClose={onClose}
    >
      <Refusal error={previewed.error ?? deploying.error} onPick={pick} />
      {previewed.isPending && <Loading />}
      {data && (
        <>
          <h3>{data.state === "Draft" ? "This flow is not deployed yet" : `Changes since revision ${data.revision}`}</h3>
          <Changes before={data.running} after={data.draft} same="The draft changes nothing." />
          {data.plan.warnings.length > 0 && <ProblemList problems={data.plan.warnings} onPick={pick} />}
          {total(staying) > 0 && <Notice tone="accent">Waiting records go on in the new revision: {listed(staying)}.</Notice>}
          {data.state === "Paused" && <Notice tone="neutral">The flow stays paused.</Notice>}
          {data.state === "Stopped" && <Notice tone="neutral">The flow is stopped, and deploying starts it.</Notice>}
          {strands && <DisposalChoice legend={inNodesThatGo(stranded)} value={disposal} onChange={setDisposal} />}
          <ReasonField value={reason} onChange={setReason} />
        </>
      )}
    </Dialog>
  );
}

function Refusal({ error, onPick }: { error: Error | null; onPick: (problem: Problem) => void }) {
  const problems = problemsOf(error);
  if (problems) {
    return (
      <>
        <Notice tone="bad">The draft has {tally(problems)}, so it cannot be deployed. Pick one to go to it.</Notice>
        <ProblemList problems={problems} onPick={onPick} />
      </>
    );
  }
  if (waitingOf(error))
    return <Notice tone="warn">Nothing was deployed, as records have arrived. Say what becomes of them.</Notice>;
  if (statusOf(error) === 412)
    return <Notice tone="warn">Nothing was deployed, as the draft has changed. Check it again.</Notice>;
  const owner = error instanceof ApiError ? error.failure.flows?.[0] : undefined;
  if (!error || !owner) return <ErrorNotice error={error} />;
  const link = (
    <Link className="button" to={`/flows/${owner}`}>
      Open {owner}
    </Link>
  );
  return (
    <Notice tone="bad" actions={link}>
      {error.message}.
    </Notice>
  );
}
