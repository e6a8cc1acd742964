import "../pages.css";
import { Inbox, SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Button } from "../../ui/Button";
import { count, counted } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useParam } from "../../ui/useParam";
import { clearFilter, FilterBar, isFiltered, useFilter } from "../records/FilterBar";
import { DeadLetterDrawer, deadLetterListKey } from "./DeadLetterDrawer";

const limit = 200;

const columns: Column<Schemas["DeadLetter"]>[] = [
  { title: "Failed", width: 110, cell: ({ failedAt }) => <Time at={failedAt} /> },
  { title: "Flow", width: 180, cell: ({ flow }) => flow },
  { title: "Node", width: 180, cell: ({ node, failedNode }) => (node === failedNode ? node : `${node} → ${failedNode}`) },
  { title: "Error", cell: ({ error }) => error.slice(0, 400).split("\n")[0] },
  { title: "Attempts", width: 90, number: true, cell: ({ attempts }) => count(attempts) },
];

export default function DeadLettersPage() {
  const filter = useFilter();
  const [openId, open] = useParam("id");
  const letters = usePages(
    [...deadLetterListKey, filter],
    (cursor) => body(api.GET("/api/deadletters", { params: { query: { ...filter, limit, cursor } } })),
    // A search reads payloads, so it is not repeated unasked.
    filter.q ? undefined : 3000,
  );
  const { last, items } = letters;
  const stoppedEarly = last?.complete === false;
  // Scrolling fetches the matches that were found; only the button searches on.
  const allFoundAreShown = stoppedEarly && items.length >= letters.total;
  const searchOn = (
    <Button busy={letters.isFetching} onClick={letters.more}>
      Search further
    </Button>
  );
  return (
    <Page title="Dead letters">
      <FilterBar>
        <span className="tally">{last && `${counted(letters.total, "dead letter")}${stoppedEarly ? " so far" : ""}`}</span>
      </FilterBar>
      <ErrorNotice error={letters.error} />
      {stoppedEarly && (
        <Notice tone="warn" actions={allFoundAreShown && searchOn}>
          The search stopped early, and older dead letters may match too. Choosing a flow or node narrows it.
        </Notice>
      )}
      {letters.isPending && <Loading />}
      {last && items.length === 0 && !stoppedEarly && (isFiltered(filter) ? <NoMatch /> : <NoneAtAll />)}
      {items.length > 0 && (
        <Table
          key={JSON.stringify(filter)}
          label="Dead letters"
          columns={columns}
          rows={items}
          keyOf={({ id }) => id}
          onOpen={({ id }) => open(id)}
          onEnd={allFoundAreShown ? undefined : letters.more}
        />
      )}
      {openId && <DeadLetterDrawer key={openId} id={openId} onClose={() => open("")} />}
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
