import { RecordText } from "../../ui/RecordText";

/** A payload, meta or error under its label. */
export function RecordPart({ label, text }: { label: string; text: string }) {
  return (
    <div className="field">
      <span className="field-label">{label}</span>
      <RecordText label={label} text={text} />
    </div>
  );
}
