import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { bytes } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { RecordText } from "../../ui/RecordText";

export function NodeLink({ flow, node }: { flow: string; node: string }) {
  return (
    <Link to={`/flows/${flow}?node=${encodeURIComponent(node)}`} title="Show on the canvas">
      {node}
    </Link>
  );
}

/** A flow, the node that owns a branch and, if it is another, the node that failed in it. */
export function Place({ flow, node, failedNode }: { flow: string; node: string; failedNode?: string }) {
  return (
    <span className="place">
      {flow} · <NodeLink flow={flow} node={node} />
      {failedNode && failedNode !== node && (
        <>
          {" → "}
          <NodeLink flow={flow} node={failedNode} />
        </>
      )}
    </span>
  );
}

export const firstLine = (error: string): string => error.slice(0, 400).split("\n")[0] ?? "";

/** A record by its promoted properties or, without any, by its id. */
export function RecordName({ properties, recordId }: Pick<Schemas["Exchange"], "properties" | "recordId">) {
  const named = Object.entries(properties).filter(([, value]) => value !== "");
  if (named.length === 0) return <code className="muted">{recordId}</code>;
  return named.map(([name, value]) => (
    <span key={name} className="property">
      <span className="muted">{name}</span> {value}{" "}
    </span>
  ));
}

/** A titled text in a drawer. Its children stand beside the title. */
export function TextPart({
  title,
  text,
  note,
  children,
}: {
  title: string;
  text: string;
  note?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="drawer-part">
      <div className="row">
        <h3>{title}</h3>
        {children}
      </div>
      {note && <Notice tone="neutral">{note}</Notice>}
      <RecordText label={title} text={text} />
    </div>
  );
}

type Shown = Pick<Schemas["ExchangeDetails"], "payload" | "payloadSize" | "contentType" | "binary" | "cut">;

export function PayloadPart({ record, download }: { record: Shown; download: () => Promise<void> }) {
  const downloading = useMutation({ mutationFn: download });
  const notes = [
    record.binary && "This payload is not text, so its bytes are shown in hexadecimal.",
    record.cut && "Only its start is shown; the download has all of it.",
  ];
  return (
    <TextPart title="Payload" text={record.payload} note={notes.filter(Boolean).join(" ")}>
      <span className="muted grow clip">{[bytes(record.payloadSize), record.contentType].filter(Boolean).join(" · ")}</span>
      <Button icon={Download} busy={downloading.isPending} onClick={() => downloading.mutate()}>
        Download
      </Button>
    </TextPart>
  );
}
