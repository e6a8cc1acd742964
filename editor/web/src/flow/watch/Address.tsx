import { basePath } from "../../app/page";
import { Copyable } from "../../ui/Copyable";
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
