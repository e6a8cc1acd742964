import { counted } from "../../ui/format";

const [step, height] = [4, 26];
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Records rise above the line and failures hang below it, each on its own scale, so that a single failure shows. */
export function Sparkline({ received, failures }: { received: number[]; failures: number[] }) {
  const width = received.length * step - 1;
  const line = 18;
  return (
    <svg className="sparkline" width={width} height={height} role="img">
      <title>{`${counted(sum(received), "record")} and ${counted(sum(failures), "failure")} in the last 15 minutes`}</title>
      <rect className="ground" y={line} width={width} height={1} />
      <path d={bars(received, line, -line)} />
      <path className="failures" d={bars(failures, line + 1, height - line - 1)} />
    </svg>
  );
}

function bars(values: number[], from: number, reach: number): string {
  const most = Math.max(...values);
  const length = (value: number): number => Math.sign(reach) * Math.max(2, Math.round((Math.abs(reach) * value) / most));
  return values.map((value, at) => (value > 0 ? `M${at * step} ${from}v${length(value)}h${step - 1}V${from}z` : "")).join("");
}
