import { Copy } from "lucide-react";
import { basePath } from "../../app/page";
import { IconButton } from "../../ui/Button";
import { toast } from "../../ui/toast";
import { useDraft } from "../draft/store";
import { callOf } from "./curl";

/** Where an HTTP in node listens once the draft is deployed, and a command that calls it. */
export function Address({ node }: { node: string }) {
  const config = useDraft(({ flow }) => flow.nodes.find(({ id }) => id === node)?.config);
  const call = callOf(location.origin + basePath, config);
  if (!call) return null;
  return (
    <>
      <Copyable title={`Address (${call.method})`} label="Copy the address" text={call.url} />
      <Copyable title="Call it from a terminal" label="Copy the curl command" text={call.curl} />
    </>
  );
}

function Copyable({ title, label, text }: { title: string; label: string; text: string }) {
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied.");
    } catch {
      toast("The browser does not allow copying here. Select the text and copy it.", "warn");
    }
  };
  return (
    <div className="field">
      <span className="field-label">{title}</span>
      <div className="copyable">
        <code className="grow">{text}</code>
        <IconButton icon={Copy} label={label} onClick={copy} />
      </div>
    </div>
  );
}
