import "./schedules.css";
import { Time } from "../../ui/Time";

function clockOf(timeZone: string, seconds: boolean): Intl.DateTimeFormat {
  const options: Intl.DateTimeFormatOptions = {
    weekday: "short",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: seconds ? "2-digit" : undefined,
    hourCycle: "h23",
    timeZoneName: "short",
  };
  try {
    return new Intl.DateTimeFormat(undefined, { ...options, timeZone });
  } catch {
    // The server can know a zone that the browser does not.
    return new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
  }
}

/** The next runs, on the clock of the schedule's zone. */
export function DueTimes({ times, timeZone }: { times: string[]; timeZone: string }) {
  if (times.length === 0) return <span className="muted">No time is left, so it runs only by hand.</span>;
  const clock = clockOf(
    timeZone,
    times.some((at) => Date.parse(at) % 60_000 !== 0),
  );
  return (
    <ol className="due-times" aria-label="Next runs">
      {times.map((at) => (
        <li key={at}>
          {clock.format(new Date(at))}
          <span className="muted">
            <Time at={at} due />
          </span>
        </li>
      ))}
    </ol>
  );
}
