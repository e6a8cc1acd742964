import { Copy } from "lucide-react";
import { IconButton } from "./Button";
import { toast } from "./toast";

export function Copyable({ title, label, text }: { title: string; label: string; text: string }) {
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
