import { ReferenceInput } from "../../form/ReferenceInput";
import type { Problem } from "../../form/schema";
import { channelReferent } from "../../form/special";

interface ChannelFieldProps {
  label: string;
  help?: string;
  /** What it means to pick none. */
  none?: string;
  /** The label is only for screen readers. */
  inRow?: boolean;
  error?: string;
  value: string | undefined;
  onChange: (id: string | undefined) => void;
}

/** Picks a channel outside a node's form. */
export function ChannelField({ label, help, error, onChange, ...rest }: ChannelFieldProps) {
  const problems: Problem[] = error ? [{ message: error }] : [];
  return (
    <div className="form">
      <ReferenceInput
        {...rest}
        referent={channelReferent}
        field={{ name: label, kind: "text", help }}
        path=""
        problems={problems}
        onChange={(id) => onChange(id as string | undefined)}
      />
    </div>
  );
}
