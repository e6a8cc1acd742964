import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { useMay } from "../../ui/permissions";
import { SearchBox } from "../../ui/SearchBox";
import { setParams, useParam } from "../../ui/useParam";
import { useFlows } from "../flows/useFlows";
import { clearFilter, useFilter } from "./filter";

/** Its children are filters that live in the address. `tally` counts what they let through. */
export function FilterBar({ tally, children }: { tally?: string; children: ReactNode }) {
  const filtered = useFilter().length > 0;
  return (
    <div className="filter-bar">
      {children}
      {filtered && (
        <Button look="quiet" onClick={clearFilter}>
          Clear
        </Button>
      )}
      <span className="tally">{tally}</span>
    </div>
  );
}

export function TextFilter() {
  const [text, search] = useParam("q");
  return useMay("payloads.view") && <SearchBox label="Search errors, payloads and record ids" value={text} onChange={search} />;
}

export function FlowFilter() {
  const [flow] = useParam("flow");
  const { items: flows, more } = useFlows({ limit: 1000 });
  useEffect(() => more(), [more]);
  return (
    <Choice
      label="Flow"
      all="All flows"
      value={flow}
      choices={new Map(flows.map(({ id, name }) => [id, name ? `${name} (${id})` : id]))}
      onChange={(id) => setParams({ flow: id, node: "" })}
    />
  );
}

export function NodeFilter() {
  const [flow] = useParam("flow");
  const [node, choose] = useParam("node");
  const status = useQuery({
    queryKey: ["filter-nodes", flow],
    queryFn: () => body(api.GET("/api/flows/{id}/status", { params: { path: { id: flow } } })),
    enabled: flow !== "",
  });
  const choices = new Map(Object.keys(status.data?.nodes ?? {}).map((id) => [id, id]));
  return <Choice label="Node" all="All nodes" value={node} choices={choices} onChange={choose} />;
}

interface ChoiceProps {
  label: string;
  all: string;
  value: string;
  choices: Map<string, string>;
  onChange: (value: string) => void;
}

export function Choice({ label, all, value, choices, onChange }: ChoiceProps) {
  return (
    <select
      className="input clip"
      aria-label={label}
      value={value}
      disabled={!value && choices.size === 0}
      onChange={(event) => onChange(event.target.value)}
    >
      <option value="">{all}</option>
      {/* Records outlast their flow and node. */}
      {value && !choices.has(value) && <option>{value}</option>}
      {[...choices].map(([id, title]) => (
        <option key={id} value={id}>
          {title}
        </option>
      ))}
    </select>
  );
}
