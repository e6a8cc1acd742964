import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Equal, Info, TriangleAlert } from "lucide-react";
import { type ReactNode, use, useEffect, useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { useMay } from "../../ui/permissions";
import { FormContext } from "../context";
import type { FieldSchema } from "../schema";

interface ResultProps {
  kind: FieldSchema["kind"];
  source: string;
  perRecord: boolean;
  /** The field shows a problem already, which is not said twice. */
  hasProblem: boolean;
}

const typingPause = 150;

/** What the server makes of a field for the form's sample. */
export function Result({ kind, source, perRecord, hasProblem }: ResultProps) {
  const { sample, noSample, flow } = use(FormContext);
  const [settled, setSettled] = useState(source);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(source), typingPause);
    return () => clearTimeout(timer);
  }, [source]);
  const asked: Schemas["Evaluation"] = {
    kind: kind as Schemas["Evaluation"]["kind"],
    source: settled,
    flow: flow?.id,
    sample: perRecord && sample ? { payload: sample.payload, meta: sample.meta, error: sample.error } : undefined,
  };
  const enabled = useMay("subscriptions.edit");
  const { data, error } = useQuery({
    enabled,
    queryKey: ["evaluation", asked],
    queryFn: ({ signal }) => body(api.POST("/api/expressions/evaluate", { body: asked, signal })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const problem = error?.message ?? data?.problem;
  if (!enabled || (hasProblem && data?.result === undefined)) return null;
  if (problem) return <Line tone="warn" icon={<TriangleAlert />} text={problem} />;
  if (data?.needsSample)
    return <Line tone="neutral" icon={<Info />} text={perRecord ? noSample : "This field cannot read the record."} />;
  return <Line tone="neutral" icon={<Equal />} text={<code>{data?.clipped ? `${data.result}…` : (data?.result ?? "…")}</code>} />;
}

function Line({ tone, icon, text }: { tone: "warn" | "neutral"; icon: ReactNode; text: ReactNode }) {
  return (
    <div className={`form-result tone-${tone}`}>
      {icon}
      <output aria-label="Result">{text}</output>
    </div>
  );
}
