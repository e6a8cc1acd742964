import { useCallback } from "react";
import { useSearchParams } from "wouter";

/** A piece of view state that lives in the address. Empty is absent. */
export function useParam(name: string): [string, (value: string) => void] {
  const [params] = useSearchParams();
  const set = useCallback((value: string) => setParams({ [name]: value }), [name]);
  return [params.get(name) ?? "", set];
}

/** Changes the address's parameters in place, from anywhere. */
export function setParams(values: Record<string, string>): void {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  if (address.href !== location.href) history.replaceState(null, "", address);
}
