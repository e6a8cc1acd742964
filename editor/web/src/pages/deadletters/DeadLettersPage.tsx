import "../pages.css";
import "../records/records.css";
import { ArrowLeft, Inbox, SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { count, counted } from "../../ui/format";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import type { Column } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useParam } from "../../ui/useParam";
import { ExchangeDrawer } from "../exchanges/ExchangeDrawer";
import { FilterBar, FlowFilter, NodeFilter, TextFilter } from "../records/FilterBar";
import { clearFilter, useFilter } from "../records/filter";
import { useCauses } from "../records/history";
import { firstLine, Place, RecordName } from "../records/parts";
import { RecordList } from "../records/RecordList";
import { AllReplays, CurrentReplays } from "../retrying/Replays";
import { RetryButtons, RetryDialogs } from "../retrying/RetryMany";
import { DiscardButton, DownloadButton } from "./actions";
import { Causes } from "./Causes";

const columns: Column<Schemas["DeadLetter"]>[] = [
  { title: "Failed", width: 104, cell: ({ failedAt }) => <Time at={failedAt} /> },
  { title: "Record", width: 260, cell: RecordName },
  { title: "Where", width: 220, cell: Place },
  {
    title: "Error",
    cell: ({ error, retrying }) => (
      <>
        {retrying && <Badge tone="accent">Retrying</Badge>} {firstLine(error)}
      </>
    ),
  },
  { title: "Attempts", width: 90, number: true, cell: ({ attempts }) => count(attempts) },
];

export default function DeadLettersPage() {
  const filter = useFilter();
  const [[flow], [node], [cause], [status]] = [useParam("flow"), useParam("node"), useParam("cause"), useParam("status")];
  const [view, setView] = useParam("view");
  const { data: causes, error, isPending } = useCauses({ flow, node });
  // Causes can be narrowed by flow and node alone.
  const narrowed = filter.length > [flow, node].filter(Boolean).length;
  const grouped = !narrowed && !view;
  const total = causes?.reduce((sum, each) => sum + each.count, 0) ?? 0;
  const opened = causes?.filter((each) => each.id === cause && each.status === status) ?? [];
  const empty = filter.length > 0 ? <NoMatch /> : <NoneAtAll />;
  const actions = (
    <>
      {cause && (
        <Link to="/deadletters" className="button">
          <ArrowLeft /> All causes
        </Link>
      )}
      {!narrowed && <Button onClick={() => setView(grouped ? "list" : "")}>{grouped ? "List all" : "Group by cause"}</Button>}
      <AllReplays />
    </>
  );
  return (
    <Page title="Dead letters" actions={actions}>
      <CurrentReplays recent />
      <FilterBar tally={grouped && causes?.length ? `${counted(total, "dead letter")}, ${counted(causes.length, "cause")}` : ""}>
        <TextFilter />
        <FlowFilter />
        <NodeFilter />
      </FilterBar>
      {grouped && <ErrorNotice error={error} />}
      {grouped && isPending && <Loading />}
      {grouped && causes && (causes.length > 0 ? <Causes causes={causes} /> : empty)}
      {opened.length === 1 && (
        <div>
          <Causes causes={opened} />
        </div>
      )}
      {!grouped && (
        <RecordList
          key={filter.join()}
          label="Dead letters"
          noun="dead letter"
          filter={[...filter, "DeadLetter:1:true"]}
          fetchPage={(query) => body(api.GET("/api/deadletters", { params: { query } }))}
          columns={columns}
          timeOf={({ failedAt }) => failedAt}
          actions={(selected) => (
            <>
              <RetryButtons selected={selected} />
              <DownloadButton selected={selected} />
              <DiscardButton selected={selected} />
            </>
          )}
          empty={empty}
        />
      )}
      <ExchangeDrawer />
      <RetryDialogs />
    </Page>
  );
}

function NoMatch() {
  return (
    <Empty icon={SearchX} title="No dead letter matches">
      <Button onClick={clearFilter}>Show all dead letters</Button>
    </Empty>
  );
}

function NoneAtAll() {
  return (
    <Empty icon={Inbox} title="No dead letters">
      <p>A record that a flow cannot deliver is kept here with its error, until you decide what becomes of it.</p>
      <Link to="/flows">See how your flows are doing</Link>
    </Empty>
  );
}
