import { queryClient, type Schemas } from "../../api/client";

export type Endpoint = Schemas["Endpoint"];

export const endpointsKey = "endpoints";

export const refreshEndpoints = (): Promise<void> => queryClient.invalidateQueries({ queryKey: [endpointsKey] });

export const pathOf = (id: string) => ({ params: { path: { id } } });

const units = { d: 86_400, h: 3600, min: 60, s: 1 };

/** "5 s, 2 min, 1 h", each in the largest unit that keeps it whole. */
export function writeSchedule(waits: number[]): string {
  const write = (seconds: number): string => {
    const [unit, size] = Object.entries(units).find(([, size]) => seconds > 0 && seconds % size === 0) ?? ["s", 1];
    return `${seconds / size} ${unit}`;
  };
  return waits.map(write).join(", ");
}

/** The waits in seconds, or undefined if one cannot be read. A bare number is seconds. */
export function readSchedule(text: string): number[] | undefined {
  const waits = splitList(text).map((part) => {
    const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?) *(s|min|h|d)?$/.exec(part.toLowerCase()) ?? [];
    return Number(amount) * units[unit as keyof typeof units];
  });
  return waits.some(Number.isNaN) ? undefined : waits;
}

export const splitList = (text: string): string[] => text.split(",").flatMap((part) => part.trim() || []);
