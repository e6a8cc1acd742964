import type { Status } from "./store";

const windowMilliseconds = 5000;
const calmMilliseconds = 1000;

const rounded = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

/** "0.4/s", "1.2K/s" */
export const perSecond = (rate: number): string => `${rounded.format(rate)}/s`;

/** The key of a node's rate of failed calls. */
export const failuresOf = (node: string): string => `${node} failed`;

function totalsOf(status: Status): Map<string, number> {
  const totals = new Map<string, number>();
  for (const [id, node] of Object.entries(status.nodes)) {
    totals.set(id, node.entered).set(failuresOf(id), node.failed);
    for (const [pin, sent] of Object.entries(node.sent ?? {})) totals.set(`${id}.${pin}`, sent);
  }
  return totals;
}

/** Turns one connection's statuses into rates over the last five seconds. Traffic shows at once, and then its figure changes once a second. */
export function rateMeter(): (status: Status, now: number) => ReadonlyMap<string, number> {
  let marks: { at: number; totals: Map<string, number> }[] = [];
  let shown = new Map<string, number>();
  return (status, now) => {
    const totals = totalsOf(status);
    const marking = now - (marks.at(-1)?.at ?? -Infinity) >= calmMilliseconds;
    if (marking) marks = [...marks.filter(({ at }) => now - at <= windowMilliseconds), { at: now, totals }];
    const since = marks[0] ?? { at: now, totals };
    const seconds = Math.max(now - since.at, calmMilliseconds) / 1000;
    const rates = new Map<string, number>();
    for (const [key, total] of totals) {
      const rate = (total - (since.totals.get(key) ?? 0)) / seconds;
      if (rate > 0) rates.set(key, (!marking && shown.get(key)) || Number(rate.toPrecision(rate < 1 ? 1 : 2)));
    }
    shown = rates;
    return rates;
  };
}
