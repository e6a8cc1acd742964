import type { Schemas } from "../../api/client";

/** The exchanges that an action is for. */
export interface Selected {
  selection: Pick<Schemas["BulkRequest"], "ids" | "filter" | "excludeIds">;
  count: number;
  /** A search stopped before it had counted them all. */
  orMore?: boolean;
  onDone?: () => void;
}
