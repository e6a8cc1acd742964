import "../pages.css";
import "../records/records.css";
import { ArrowLeftRight, SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { count } from "../../ui/format";
import { Empty, Page } from "../../ui/Page";
import type { Column } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { FilterBar, FlowFilter, NodeFilter, TextFilter } from "../records/FilterBar";
import { clearFilter, useFilter } from "../records/filter";
import { firstLine, Place, RecordName } from "../records/parts";
import { RecordList } from "../records/RecordList";
import { AllReplays, CurrentReplays } from "../retrying/Replays";
import { RetryButtons, RetryDialogs } from "../retrying/RetryMany";
import { ExchangeDrawer } from "./ExchangeDrawer";
import { FlagFilter, GroupFilter, PropertyFilters, StatusFilter, TimeFilter } from "./filters";
import { Outcome } from "./Outcome";

const columns: Column<Schemas["Exchange"]>[] = [
  { title: "Started", width: 104, cell: ({ startedOn }) => <Time at={startedOn} /> },
  { title: "Result", width: 180, cell: Outcome },
  { title: "Record", width: 240, cell: RecordName },
  { title: "Where", width: 200, cell: Place },
  { title: "Error", cell: ({ error }) => firstLine(error) },
  { title: "Attempt", width: 80, number: true, cell: ({ attempt }) => count(attempt) },
];

export default function ExchangesPage() {
  const filter = useFilter();
  return (
    <Page title="Exchanges" actions={<AllReplays />}>
      <CurrentReplays />
      <FilterBar>
        <TextFilter />
        <FlowFilter />
        <NodeFilter />
        <StatusFilter />
        <GroupFilter />
      </FilterBar>
      <div className="filter-bar more-filters">
        <TimeFilter name="from" label="From" />
        <TimeFilter name="before" label="Before" />
        <FlagFilter name="latest" label="Latest attempt only" />
        <FlagFilter name="dead" label="Dead letters only" />
        <PropertyFilters />
      </div>
      <RecordList
        key={filter.join()}
        label="Exchanges"
        noun="exchange"
        filter={filter}
        fetchPage={(query) => body(api.GET("/api/xchanges", { params: { query } }))}
        columns={columns}
        timeOf={({ startedOn }) => startedOn}
        actions={(selected) => <RetryButtons selected={selected} />}
        empty={filter.length > 0 ? <NoMatch /> : <NoneAtAll />}
      />
      <ExchangeDrawer />
      <RetryDialogs />
    </Page>
  );
}

function NoMatch() {
  return (
    <Empty icon={SearchX} title="No exchange matches">
      <Button onClick={clearFilter}>Show all exchanges</Button>
    </Empty>
  );
}

function NoneAtAll() {
  return (
    <Empty icon={ArrowLeftRight} title="No exchanges yet">
      <p>
        Failed attempts and their retries are recorded here. To record first-time successes too, set a Retry's History to All.
      </p>
      <Link to="/flows">Go to your flows</Link>
    </Empty>
  );
}
