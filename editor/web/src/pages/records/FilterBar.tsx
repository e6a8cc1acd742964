import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { SearchBox } from "../../ui/SearchBox";
import { setParams, useParam } from "../../ui/useParam";
import { useFlows } from "../flows/useFlows";

export interface Filter {
  flow: string;
  node: string;
  q: string;
}

export function useFilter(): Filter {
  return { flow: useParam("flow")[0], node: useParam("node")[0], q: useParam("q")[0] };
}

export const isFiltered = ({ flow, node, q }: Filter): boolean => Boolean(flow || node || q);
export const clearFilter = (): void => setParams({ flow: "", node: "", q: "" });
const search = (q: string): void => setParams({ q });

/** Filters records by flow, node and text, through the address. Its children follow the filters. */
export function FilterBar({ children }: { children?: ReactNode }) {
  const filter = useFilter();
  const { items: flows, more } = useFlows({ limit: 1000 });
  useEffect(() => more(), [more]);
  const status = useQuery({
    queryKey: ["filter-nodes", filter.flow],
    queryFn: () => body(api.GET("/api/flows/{id}/status", { params: { path: { id: filter.flow } } })),
    enabled: filter.flow !== "",
  });
  return (
    <div className="filter-bar">
      <SearchBox label="Search errors, payloads and record ids" value={filter.q} onChange={search} />
      <Choice
        label="Flow"
        all="All flows"
        value={filter.flow}
        choices={new Map(flows.map(({ id, name }) => [id, name ? `${name} (${id})` : id]))}
        onChange={(flow) => setParams({ flow, node: "" })}
      />
      <Choice
        label="Node"
        all="All nodes"
        value={filter.node}
        choices={new Map(Object.keys(status.data?.nodes ?? {}).map((id) => [id, id]))}
        onChange={(node) => setParams({ node })}
      />
      {isFiltered(filter) && (
        <Button look="quiet" onClick={clearFilter}>
          Clear
        </Button>
      )}
      {children}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  all: string;
  value: string;
  choices: Map<string, string>;
  onChange: (value: string) => void;
}

function Choice({ label, all, value, choices, onChange }: ChoiceProps) {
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
