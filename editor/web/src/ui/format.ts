const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** 12,345 */
export const count = (n: number): string => whole.format(n);

/** 12.3K, for where there is little room. */
export const shortCount = (n: number): string => (n < 10_000 ? whole.format(n) : compact.format(n));

/** "1 record", "2 records" */
export const counted = (n: number, one: string, many = `${one}s`): string => `${count(n)} ${n === 1 ? one : many}`;

export const dateTime = (iso: string): string => moment.format(new Date(iso));

export function bytes(n: number): string {
  if (n < 1024) return counted(n, "byte");
  return n < 1024 ** 2 ? `${(n / 1024).toFixed(1)} KiB` : `${(n / 1024 ** 2).toFixed(1)} MiB`;
}

/** "45 s", "12 min", "3 h", "2 d" */
export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} d`;
}
