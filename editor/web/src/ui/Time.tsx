import { create } from "zustand";
import { dateTime, duration } from "./format";

const useClock = create(() => Date.now());
setInterval(() => useClock.setState(Date.now(), true), 1000);

function relative(milliseconds: number): string {
  if (Math.abs(milliseconds) < 500) return "now";
  return milliseconds > 0 ? `in ${duration(milliseconds)}` : `${duration(-milliseconds)} ago`;
}

/** "in 12 s" or "3 min ago", kept current. A `due` time that has passed reads "now". */
export function Time({ at, due }: { at: string; due?: boolean }) {
  const text = useClock((now) => {
    const ahead = Date.parse(at) - now;
    // The clock ticks once a second, so what has just happened can seem to lie ahead.
    return relative((due ? ahead < 0 : ahead > 0 && ahead < 1500) ? 0 : ahead);
  });
  return (
    <time dateTime={at} title={dateTime(at)}>
      {text}
    </time>
  );
}
