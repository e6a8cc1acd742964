import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { useState } from "react";
import { ApiError, api, body, type Schemas } from "../../api/client";
import { Allowed, PayloadsHidden } from "../../ui/access";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { saveFile } from "../../ui/saveFile";
import { Time } from "../../ui/Time";
import { setParams, useParam } from "../../ui/useParam";
import { DiscardButton } from "../deadletters/actions";
import { SaveAsTest } from "../deadletters/SaveAsTest";
import { historyKey, refreshHistory } from "../records/history";
import { PayloadPart, TextPart } from "../records/parts";
import { RetryDialog } from "../retrying/RetryDialog";
import { RunNow } from "../retrying/RunNow";
import { Chain } from "./Chain";
import { Facts } from "./Facts";

type Exchange = Schemas["Exchange"];

const open = (id: string): void => setParams({ exchange: id });

function close(): void {
  open("");
  refreshHistory();
}

/** The exchange that the address names, if it names one. */
export function ExchangeDrawer() {
  const [id] = useParam("exchange");
  return id && <Drawer id={id} />;
}

function useExchange(id: string) {
  return useQuery({
    queryKey: [historyKey, "exchange", id],
    async queryFn() {
      const [exchange, chain] = await Promise.all([
        body(api.GET("/api/xchanges/{id}", { params: { path: { id } } })),
        body(api.GET("/api/xchanges/retrytree", { params: { query: { id } } })),
      ]);
      return { exchange, attempts: chain.items, newest: chain.items.at(-1) ?? exchange };
    },
    refetchInterval: ({ state }) => (state.data?.exchange.status === "Pending" ? 300 : 2000),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

function Drawer({ id }: { id: string }) {
  const { data, error, isPending, isPlaceholderData } = useExchange(id);
  const [retrying, setRetrying] = useState<Schemas["ExchangeDetails"]>();
  const gone = error instanceof ApiError && error.failure.status === 404;
  const { exchange, attempts = [], newest } = data ?? {};
  const retriable = exchange?.latest && exchange.status !== "Pending" && !exchange.payloadGone && !isPlaceholderData;
  const footer = exchange && newest && !gone && (
    <>
      {exchange.deadLetter && exchange.latest && (
        <DiscardButton selected={{ selection: { ids: [exchange.id] }, count: 1, onDone: close }} />
      )}
      {exchange.deadLetter && <SaveAsTest id={exchange.id} />}
      {newest.retryWaiting ? (
        <RunNow of={{ exchange: newest.id }} look="primary" />
      ) : (
        <Button
          needs="exchanges.operate"
          icon={RotateCw}
          look={exchange.status === "Success" ? "plain" : "primary"}
          disabled={!retriable}
          onClick={() => setRetrying(exchange)}
        >
          {exchange.status === "Success" ? "Send again…" : "Retry…"}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title="Exchange" shape="drawer" footer={footer} onClose={close}>
      {gone ? (
        <Notice tone="warn">There is no such exchange. Retention may have removed it.</Notice>
      ) : (
        <ErrorNotice error={error} />
      )}
      {isPending && <Loading />}
      {exchange && newest && (
        <>
          <div role="status">
            <Standing exchange={exchange} newest={newest} />
          </div>
          {exchange.error && <TextPart title="Error" text={exchange.error} />}
          {exchange.pinError && <TextPart title="Error behind the failure pin" text={exchange.pinError} />}
          <Facts exchange={exchange} />
          {attempts.length > 1 && <Chain attempts={attempts} current={id} onOpen={open} />}
          <Allowed needs="payloads.view" otherwise={<PayloadsHidden />}>
            <Contents exchange={exchange} />
          </Allowed>
        </>
      )}
      {retrying && <RetryDialog exchange={retrying} onStarted={open} onClose={() => setRetrying(undefined)} />}
    </Dialog>
  );
}

/** Says in a sentence where the record stands. */
function Standing({ exchange, newest }: { exchange: Exchange; newest: Exchange }) {
  const attempt = exchange.manual ? "The retry" : `Attempt ${exchange.attempt}`;
  if (exchange.status === "Pending") return <Notice tone="accent">The retry is under way…</Notice>;
  if (newest.id !== exchange.id) {
    return (
      <Notice tone="neutral" actions={<Button onClick={() => open(newest.id)}>Show the newest</Button>}>
        {attempt} {exchange.status === "Success" ? "succeeded" : "failed"}, and has been retried since.
      </Notice>
    );
  }
  if (exchange.status === "Success") return <Notice tone="good">{attempt} succeeded.</Notice>;
  if (exchange.retryWaiting && exchange.retryAt) {
    return (
      <Notice tone="warn">
        {attempt} failed. The next is due{" "}
        <span aria-live="off">
          <Time at={exchange.retryAt} due />
        </span>
        .
      </Notice>
    );
  }
  return (
    <Notice tone="warn">
      {attempt} failed{exchange.deadLetter && ", and the record is kept as a dead letter"}.
    </Notice>
  );
}

function Contents({ exchange }: { exchange: Schemas["ExchangeDetails"] }) {
  const { id, payloadGone, meta, responseStatus, responseBody = "" } = exchange;
  return (
    <>
      {payloadGone ? (
        <Notice tone="neutral">Retention has removed the payload, so this cannot be retried.</Notice>
      ) : (
        <PayloadPart record={exchange} download={() => download(id)} />
      )}
      {(responseStatus || responseBody) && (
        <TextPart title="Response" text={responseBody}>
          {responseStatus && <span className="muted">Status {responseStatus}</span>}
        </TextPart>
      )}
      {!payloadGone && <TextPart title="Meta" text={meta} />}
    </>
  );
}

async function download(id: string): Promise<void> {
  const { response, data } = await api.GET("/api/xchanges/{id}/payload", { params: { path: { id } }, parseAs: "blob" });
  saveFile(response.headers.get("Content-Disposition")?.split("filename=")[1] ?? id, data ?? new Blob());
}
