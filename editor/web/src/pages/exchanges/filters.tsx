import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { api, body } from "../../api/client";
import { SearchBox } from "../../ui/SearchBox";
import { useParam } from "../../ui/useParam";
import { Choice } from "../records/FilterBar";
import { propertyPrefix } from "../records/filter";
import { statuses } from "./Outcome";

const statusChoices = new Map(Object.entries(statuses).map(([status, [title]]) => [status, title]));

export function StatusFilter() {
  const [status, choose] = useParam("status");
  return <Choice label="Status" all="Any status" value={status} choices={statusChoices} onChange={choose} />;
}

/** Only a link from a policy's budget sets it. */
export function GroupFilter() {
  const [group, choose] = useParam("group");
  return (
    group && (
      <Choice
        label="Policy group"
        all="Any group"
        value={group}
        choices={new Map([[group, `Group: ${group}`]])}
        onChange={choose}
      />
    )
  );
}

export function FlagFilter({ name, label }: { name: string; label: string }) {
  const [value, set] = useParam(name);
  return (
    <label className="row">
      <input type="checkbox" checked={value === "true"} onChange={({ target }) => set(target.checked ? "true" : "")} />
      {label}
    </label>
  );
}

function localTime(iso: string): string {
  const time = new Date(iso);
  return time.getTime() >= 0 ? new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : "";
}

/** It is typed in local time and kept in UTC, so that a link means the same to everyone. */
export function TimeFilter({ name, label }: { name: string; label: string }) {
  const [value, set] = useParam(name);
  const [typed, setTyped] = useState<string>();
  function type(text: string): void {
    setTyped(text);
    const time = new Date(text);
    // A year passes through 0002 and 0020 while it is typed.
    set(time.getTime() >= 0 ? time.toISOString() : "");
  }
  return (
    <label className="row">
      <span className="muted">{label}</span>
      <input
        type="datetime-local"
        className="input"
        max="9999-12-31T23:59"
        value={typed ?? localTime(value)}
        onChange={({ target }) => type(target.value)}
        onBlur={() => setTyped(undefined)}
      />
    </label>
  );
}

/** A box for each promoted property that the address names or the user has picked. */
export function PropertyFilters() {
  const [params] = useSearchParams();
  const [picked, setPicked] = useState<string[]>([]);
  const { data: known = [] } = useQuery({
    queryKey: ["properties"],
    queryFn: async () => (await body(api.GET("/api/xchanges/properties"))).items,
  });
  const inAddress = [...params.keys()].flatMap((key) => (key.startsWith(propertyPrefix) ? key.slice(propertyPrefix.length) : []));
  const shown = [...new Set([...picked, ...inAddress])];
  if (shown.length > picked.length) setPicked(shown);
  const choices = new Map(known.filter((name) => !shown.includes(name)).map((name) => [name, name]));
  return (
    <>
      {shown.map((name) => (
        <PropertyFilter key={name} name={name} />
      ))}
      {choices.size > 0 && (
        <Choice label="Property" all="By property…" value="" choices={choices} onChange={(name) => setPicked([...shown, name])} />
      )}
    </>
  );
}

function PropertyFilter({ name }: { name: string }) {
  const [value, set] = useParam(propertyPrefix + name);
  return (
    <div className="row property-filter">
      <span className="muted">{name}</span>
      <SearchBox label={`Exact ${name}`} value={value} onChange={set} />
    </div>
  );
}
