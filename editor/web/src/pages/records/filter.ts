import { useSearchParams } from "wouter";
import { setParams } from "../../ui/useParam";

/** The parameters of the address that narrow a list, each with the API's field and rule. */
const rules = new Map([
  ["flow", "Flow:1"],
  ["node", "Node:1"],
  ["status", "Status:1"],
  ["cause", "Cause:1"],
  ["group", "Group:1"],
  ["from", "StartedOn:6"],
  ["before", "StartedOn:7"],
  ["latest", "LatestOnly:1"],
  ["dead", "DeadLetter:1"],
  ["q", "Text:4"],
]);

export const propertyPrefix = "properties.";

const ruleOf = (name: string): string | undefined => (name.startsWith(propertyPrefix) ? `${name}:1` : rules.get(name));

/** The address's filters, as the API takes them. */
export function useFilter(): string[] {
  const [params] = useSearchParams();
  return [...params].flatMap(([name, value]) => (value && ruleOf(name) ? `${ruleOf(name)}:${value}` : []));
}

export function clearFilter(): void {
  const names = [...new URLSearchParams(location.search).keys()].filter(ruleOf);
  setParams(Object.fromEntries(names.map((name) => [name, ""])));
}

/** Whether the server must read each exchange to answer, as no index does. */
export const isSearch = (filter: string[]): boolean =>
  filter.some((part) => part.startsWith("Text:") || part.startsWith(propertyPrefix));

/** Leaves out what starts later, so that an action takes only what was counted on the screen. */
export const upTo = (filter: string[], time: string): string[] => [...filter, `StartedOn:8:${time}`];
