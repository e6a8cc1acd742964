/** A record, with its payload and meta as text. `error` is JSON, and is there behind a failure pin. */
export interface Sample {
  payload: string;
  meta: string;
  error?: string;
}

export function useSample(_node: string): Sample | undefined {
  return undefined;
}
