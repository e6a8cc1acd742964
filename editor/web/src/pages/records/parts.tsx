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
  return <Link to={`/flows/${flow}?node=${encodeURIComponent(node)}`}>{node}</Link>;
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

type Shown = Pick<Schemas["DeadLetterDetails"], "payload" | "payloadSize" | "contentType" | "binary" | "cut">;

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
