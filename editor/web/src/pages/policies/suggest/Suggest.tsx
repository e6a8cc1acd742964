import "./suggest.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Lightbulb } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../../../api/client";
import { useDraft } from "../../../flow/draft/store";
import type { FlowNode } from "../../../flow/model";
import { useLive } from "../../../flow/watch/store";
import { Button } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Field } from "../../../ui/Field";
import { counted } from "../../../ui/format";
import { Badge, ErrorNotice, Notice } from "../../../ui/Notice";
import { Loading } from "../../../ui/Page";
import { RecordText } from "../../../ui/RecordText";
import { toast } from "../../../ui/toast";
import { providerQuery } from "../../settings/provider";
import { createPolicy, refreshPolicies } from "../calls";
import { GroupList } from "../GroupList";
import { pickPolicy } from "./pickPolicy";
import { WhatChanges } from "./WhatChanges";

/** For the side panel of a Policy or Retry node. */
export function Suggest({ node }: { node: FlowNode }) {
  const flow = useDraft((draft) => draft.flow.id);
  const provider = useQuery(providerQuery).data;
  const host = provider && URL.parse(provider.baseUrl)?.host;
  const ask = useMutation({
    meta: { showsError: true },
    mutationFn: () => body(api.POST("/api/retrysuggestions", { body: { flow, node: node.id } })),
  });
  return (
    <div className="field">
      <Button icon={Lightbulb} disabled={!provider} onClick={() => ask.mutate()}>
        {host ? "Suggest with AI" : "Suggest a policy"}
      </Button>
      <div className="field-help">
        {host ? `Sends a masked summary of the last 30 days’ errors to ${host}.` : "From the failures of the last 30 days."}
      </div>
      {!ask.isIdle && <SuggestionDialog node={node} suggestion={ask.data} error={ask.error} onClose={ask.reset} />}
    </div>
  );
}

interface DialogProps {
  node: FlowNode;
  suggestion?: Schemas["Suggestion"];
  error: Error | null;
  onClose: () => void;
}

function SuggestionDialog({ node, suggestion, error, onClose }: DialogProps) {
  const [typed, setTyped] = useState<string>();
  const name = typed ?? suggestion?.policy.name ?? "";
  const save = useMutation({
    meta: { showsError: true },
    mutationFn: () => createPolicy({ name: name.trim(), groups: suggestion?.policy.groups ?? [] }),
    async onSuccess({ id }) {
      await refreshPolicies();
      pickPolicy(node.id, id);
      toast("Saved the policy and picked it. Deploy to start using it.");
      onClose();
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={!suggestion || !name.trim()} busy={save.isPending}>
        Save as a new policy
      </Button>
    </>
  );
  return (
    <Dialog title="Suggested policy" shape="wide" footer={error ? undefined : footer} onSubmit={save.mutate} onClose={onClose}>
      {suggestion ? (
        <>
          {node.type === "retry" && <Conversion node={node.id} />}
          <Findings suggestion={suggestion} />
          <Field label="Name of the new policy" help="Saving picks it for this node in the draft. It applies once you deploy.">
            {(control) => (
              <input {...control} className="input" value={name} onChange={(event) => setTyped(event.target.value)} />
            )}
          </Field>
        </>
      ) : (
        !error && <Loading />
      )}
      <ErrorNotice error={error ?? save.error} />
    </Dialog>
  );
}

function Findings({ suggestion }: { suggestion: Schemas["Suggestion"] }) {
  const builtIn = suggestion.source === "BuiltIn";
  return (
    <>
      <div className="row">
        <Badge tone={builtIn ? "neutral" : "accent"}>{builtIn ? suggestion.label : `AI: ${suggestion.label}`}</Badge>
        <span className="muted">From {counted(suggestion.failures, "failure")}</span>
      </div>
      {suggestion.explanation && <p>{suggestion.explanation}</p>}
      <WhatChanges changes={suggestion.changes} />
      <details className="suggestion-more">
        <summary>See its groups</summary>
        <GroupList groups={suggestion.policy.groups} />
      </details>
      <details className="suggestion-more">
        <summary>See what was sent</summary>
        <p className="muted">
          {builtIn
            ? "Nothing left this server. The built-in rules read the message that a provider would get."
            : "Exactly this went to the provider, after fixed instructions that hold nothing of yours."}
        </p>
        <RecordText label="The message" text={suggestion.sent} />
      </details>
    </>
  );
}

function Conversion({ node }: { node: string }) {
  const waiting = useLive(({ status }) => status?.nodes[node]?.waiting ?? 0);
  return (
    <Notice tone={waiting > 0 ? "warn" : "neutral"}>
      Saving turns this Retry into a Policy node, and what is wired to MaxRetries moves to GaveUp.
      {waiting > 0 &&
        ` The ${counted(waiting, "record")} waiting in it cannot move along: let it empty first, or the deploy asks what to do.`}
    </Notice>
  );
}
