import { ApiError } from "../../api/client";

export const isConflict = (error: Error | null): boolean => error instanceof ApiError && error.failure.status === 412;

/** What the server found wrong with one field. */
export function fieldError(error: Error | null, field: string): string | undefined {
  const message =
    error instanceof ApiError ? error.failure.errors?.find((problem) => problem.field === field)?.message : undefined;
  return message && `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

/** A name that an address cannot carry never reaches the server's own check. */
export const dotsError = (name: string): string | undefined => (/^\.+$/.test(name) ? "A name needs more than dots." : undefined);
