import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { refreshHistory } from "../records/history";
import { TermsFields, usualTerms } from "./terms";

const largestEdited = 1 << 20;

/** A text area turns every line end into LF. */
const withLineEndsOf = (original: string, text: string): string =>
  original.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;

interface RetryProps {
  exchange: Schemas["ExchangeDetails"];
  onStarted: (id: string) => void;
  onClose: () => void;
}

export function RetryDialog({ exchange, onStarted, onClose }: RetryProps) {
  const params = { path: { id: exchange.id } };
  const [terms, setTerms] = useState(usualTerms);
  const [correcting, setCorrecting] = useState(false);
  const [edited, setEdited] = useState<string>();
  const { data: original, error } = useQuery({
    queryKey: ["payload", exchange.id],
    queryFn: async () =>
      exchange.cut ? body(api.GET("/api/xchanges/{id}/payload", { params, parseAs: "text" })) : exchange.payload,
    enabled: correcting,
    gcTime: 0,
  });
  // It goes as text, so that no number is ever parsed.
  const payload = correcting && edited !== original ? edited : undefined;
  const retry = useMutation({
    meta: { showsError: true },
    mutationFn: () => body(api.POST("/api/xchanges/{id}/retry", { params, body: { ...terms, payload } })),
    onSuccess({ id }) {
      onClose();
      onStarted(id);
    },
    onSettled: refreshHistory,
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" busy={retry.isPending}>
        Retry
      </Button>
    </>
  );
  return (
    <Dialog
      title="Retry this record"
      shape={correcting ? "wide" : "narrow"}
      footer={footer}
      onSubmit={retry.mutate}
      onClose={onClose}
    >
      <ErrorNotice error={retry.error ?? error} />
      {exchange.status === "Success" && <Notice tone="warn">It has succeeded already, so this sends it a second time.</Notice>}
      <TermsFields terms={terms} revision={exchange.revision} onChange={setTerms} />
      {!exchange.binary && exchange.payloadSize <= largestEdited && (
        <label className="row">
          <input type="checkbox" checked={correcting} onChange={({ target }) => setCorrecting(target.checked)} />
          Correct the payload first
        </label>
      )}
      {correcting && original !== undefined && (
        <Field label="Corrected payload" help="It is used exactly as written. The original stays with the earlier attempts.">
          {(control) => (
            <textarea
              {...control}
              className="input mono"
              rows={10}
              spellCheck={false}
              defaultValue={edited ?? original}
              onChange={({ target }) => setEdited(withLineEndsOf(original, target.value))}
            />
          )}
        </Field>
      )}
    </Dialog>
  );
}
