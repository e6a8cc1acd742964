import { useMutation, useQuery } from "@tanstack/react-query";
import { Ellipsis, Inbox, KeyRound, Pencil, Send, Trash2, Webhook } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ApiError, api, body, type Schemas } from "../../api/client";
import { Allowed } from "../../ui/access";
import { Button, IconButton } from "../../ui/Button";
import { count } from "../../ui/format";
import { Menu, MenuItem, MenuLine } from "../../ui/Menu";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import type { Column } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { ExchangeDrawer } from "../exchanges/ExchangeDrawer";
import { FlagFilter, StatusFilter } from "../exchanges/filters";
import { Outcome } from "../exchanges/Outcome";
import { FilterBar, FlowFilter, TextFilter } from "../records/FilterBar";
import { useFilter } from "../records/filter";
import { firstLine, Place, RecordName } from "../records/parts";
import { RecordList } from "../records/RecordList";
import { CurrentReplays } from "../retrying/Replays";
import { RetryButtons, RetryDialogs } from "../retrying/RetryMany";
import { DeleteDialog } from "./DeleteDialog";
import { EndpointDialog } from "./EndpointDialog";
import { endpointsKey, pathOf } from "./endpoints";
import { Stoppage, Summary } from "./Health";
import { RotateDialog } from "./secrets";

export function EndpointPage({ id }: { id: string }) {
  const [dialog, show] = useState<"edit" | "rotate" | "delete">();
  const close = (): void => show(undefined);
  const { data, error, isPending } = useQuery({
    queryKey: [endpointsKey, "one", id],
    queryFn: () => api.GET("/api/webhooks/{id}", pathOf(id)),
    refetchInterval: 2000,
    gcTime: 0,
  });
  const endpoint = data?.data;
  const test = useMutation({ mutationFn: () => body(api.POST("/api/webhooks/{id}/test", pathOf(id))) });
  if (error instanceof ApiError && error.failure.status === 404) return <Gone id={id} />;
  const actions = endpoint && (
    <>
      <Button needs="webhooks.edit" icon={Send} busy={test.isPending} onClick={() => test.mutate()}>
        Send a test
      </Button>
      <Button needs="webhooks.edit" icon={Pencil} onClick={() => show("edit")}>
        Edit
      </Button>
      <Allowed needs="webhooks.edit">
        <Menu trigger={<IconButton label="More actions" icon={Ellipsis} />}>
          <MenuItem label="Rotate the secret…" icon={KeyRound} onSelect={() => show("rotate")} />
          <MenuLine />
          <MenuItem label="Delete…" icon={Trash2} danger onSelect={() => show("delete")} />
        </Menu>
      </Allowed>
    </>
  );
  return (
    <Page title={id} actions={actions}>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {endpoint && (
        <>
          <Stoppage {...endpoint} />
          {test.data && <TestResult result={test.data} onClose={test.reset} />}
          <Summary {...endpoint} />
          <Deliveries id={id} />
          {dialog === "edit" && (
            <EndpointDialog editing={{ endpoint, etag: data.response.headers.get("ETag") ?? "" }} onClose={close} />
          )}
          {dialog === "rotate" && <RotateDialog id={id} onClose={close} />}
          {dialog === "delete" && <DeleteDialog endpoint={endpoint} onClose={close} />}
        </>
      )}
    </Page>
  );
}

function Gone({ id }: { id: string }) {
  return (
    <Page title={id}>
      <Empty icon={Webhook} title="There is no such endpoint">
        <Link to="/webhooks">Show all endpoints</Link>
      </Empty>
    </Page>
  );
}

function TestResult({ result, onClose }: { result: Schemas["EndpointTest"]; onClose: () => void }) {
  const { ok, status, milliseconds, error = "" } = result;
  return (
    <div role="status">
      <Notice tone={ok ? "good" : "bad"} actions={<Button onClick={onClose}>Dismiss</Button>}>
        {ok
          ? `The test event was accepted with ${status}, in ${count(milliseconds)} ms.`
          : `The test failed. ${firstLine(error)}`}
      </Notice>
    </div>
  );
}

const columns: Column<Schemas["Exchange"]>[] = [
  { title: "Last attempt", width: 110, cell: ({ startedOn }) => <Time at={startedOn} /> },
  { title: "Result", width: 180, cell: Outcome },
  { title: "Attempts", width: 84, number: true, cell: ({ attempt }) => count(attempt) },
  { title: "Record", width: 290, cell: RecordName },
  { title: "From", width: 180, cell: Place },
  { title: "Error", cell: ({ error }) => firstLine(error) },
];

/** Each delivery by its last attempt. The drawer has the others. */
function Deliveries({ id }: { id: string }) {
  const narrowed = useFilter();
  const filter = [`Endpoint:1:${id}`, "LatestOnly:1:true", ...narrowed];
  const empty = (
    <Empty icon={Inbox} title={narrowed.length > 0 ? "No delivery matches" : "No deliveries yet"}>
      {narrowed.length === 0 && <p>Each one shows here from its first attempt. To send one, give a flow a Webhook node.</p>}
    </Empty>
  );
  return (
    <>
      <CurrentReplays />
      <FilterBar>
        <TextFilter />
        <FlowFilter />
        <StatusFilter />
        <FlagFilter name="dead" label="Dead letters only" />
      </FilterBar>
      <RecordList
        key={filter.join()}
        label="Deliveries"
        noun="delivery"
        nouns="deliveries"
        filter={filter}
        fetchPage={(query) => body(api.GET("/api/xchanges", { params: { query } }))}
        columns={columns}
        timeOf={({ startedOn }) => startedOn}
        actions={(selected) => <RetryButtons selected={selected} />}
        empty={empty}
      />
      <ExchangeDrawer />
      <RetryDialogs />
    </>
  );
}
