import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Button } from "../../ui/Button";
import { count, counted, dateTime } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { useMay } from "../../ui/permissions";
import { type Column, Table } from "../../ui/Table";
import { setParams } from "../../ui/useParam";
import type { Selected } from "../retrying/selected";
import { isSearch, upTo } from "./filter";
import { historyKey } from "./history";

type Listed<Row> = Omit<Schemas["ListExchange"], "items"> & { items: Row[] };

interface RecordListProps<Row> {
  label: string;
  /** What one row is called. */
  noun: string;
  nouns?: string;
  filter: string[];
  fetchPage: (query: { filter: string[]; limit: number; cursor?: string }) => Promise<Listed<Row>>;
  columns: Column<Row>[];
  /** A time at or after the row's start. */
  timeOf: (row: Row) => string;
  /** The buttons for the selected rows. */
  actions: (selected: Selected) => ReactNode;
  empty: ReactNode;
}

/** With `all`, the ids are those that are not ticked. */
const noTicks = { all: false, ids: new Set<string>() };

/** Exchanges that match a filter, to be opened or selected. Give it a new key for another filter. */
export function RecordList<Row extends { id: string }>(props: RecordListProps<Row>) {
  const { label, noun, nouns = `${noun}s`, filter, fetchPage, columns, timeOf, actions, empty } = props;
  const [{ all, ids }, setTicks] = useState(noTicks);
  const mayOperate = useMay("exchanges.operate");
  const selecting = all || ids.size > 0;
  const { items, total, last, error, isPending, isFetching, more } = usePages(
    [historyKey, label, filter],
    (cursor) => fetchPage({ filter, limit: 200, cursor }),
    // Rows hold still while someone picks from them, and a search is too costly to repeat unasked.
    selecting || isSearch(filter) ? undefined : 2000,
  );
  const stoppedEarly = last?.complete === false;
  // Scrolling fetches the matches that were found; only the button searches on.
  const allFoundAreShown = stoppedEarly && items.length >= total;
  const clear = (): void => setTicks(noTicks);
  const newest = items[0];
  const selected: Selected = {
    selection: all && newest ? { filter: upTo(filter, timeOf(newest)), excludeIds: [...ids] } : { ids: all ? [] : [...ids] },
    count: all ? Math.max(total - ids.size, 0) : ids.size,
    orMore: all && stoppedEarly,
    onDone: clear,
  };
  const toggle = (id: string): void =>
    setTicks({ all, ids: new Set(ids.has(id) ? [...ids].filter((other) => other !== id) : [...ids, id]) });
  const ticks: Column<Row> = {
    title: "Selected",
    width: 40,
    head: (
      <Tick
        label="Select all that match"
        checked={all && ids.size === 0}
        mixed={ids.size > 0}
        onChange={() => setTicks({ ...noTicks, all: !all })}
      />
    ),
    cell: ({ id }) => <Tick label={`Select ${id}`} checked={all !== ids.has(id)} onChange={() => toggle(id)} />,
  };
  return (
    <>
      <ErrorNotice error={error} />
      {stoppedEarly && (
        <Notice
          tone="warn"
          actions={
            <Button busy={isFetching} onClick={more}>
              {allFoundAreShown ? "Search further" : "Load more"}
            </Button>
          }
        >
          The search stopped early. It has looked back to {last.searchedTo ? dateTime(last.searchedTo) : "here"}, and older{" "}
          {nouns} may match too. Choosing a flow or node narrows it.
        </Notice>
      )}
      {isPending && <Loading />}
      {last && !newest && !stoppedEarly && empty}
      {newest && (
        <>
          <div className="row list-bar">
            <span className="number">{`${counted(total, noun, nouns)}${stoppedEarly ? " so far" : ""}`}</span>
            {selecting && (
              <>
                <strong className="number" role="status">
                  {count(selected.count)}
                  {selected.orMore && " or more"} selected
                </strong>
                <Button look="quiet" onClick={clear}>
                  Select none
                </Button>
              </>
            )}
            <span className="grow" />
            {actions(selected)}
          </div>
          <Table
            label={label}
            columns={mayOperate ? [ticks, ...columns] : columns}
            rows={items}
            keyOf={({ id }) => id}
            onOpen={({ id }) => setParams({ exchange: id })}
            onEnd={allFoundAreShown ? undefined : more}
          />
        </>
      )}
    </>
  );
}

function Tick({ label, mixed = false, ...box }: { label: string; checked: boolean; mixed?: boolean; onChange: () => void }) {
  const mark = (input: HTMLInputElement | null): void => {
    if (input) input.indeterminate = mixed;
  };
  return (
    <label className="tick">
      <input type="checkbox" aria-label={label} ref={mark} {...box} />
    </label>
  );
}
