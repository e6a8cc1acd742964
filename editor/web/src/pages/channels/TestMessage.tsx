import { useMutation } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Notice";
import type { StoredChannel } from "./calls";

/** Tries a channel as it is saved. An outcome is shown only beside the version that gave it. */
export function TestMessage({ stored, edited }: { stored: StoredChannel; edited: boolean }) {
  const test = useMutation({
    mutationFn: ({ id }: StoredChannel) => body(api.POST("/api/notificationchannels/{id}/test", { params: { path: { id } } })),
  });
  const outcome = test.variables === stored ? test.data : undefined;
  return (
    <section className="stack" aria-label="Test">
      <div className="row">
        <Button needs="settings.edit" icon={Send} disabled={edited} busy={test.isPending} onClick={() => test.mutate(stored)}>
          Send a test message
        </Button>
        <span className="muted">{edited ? "Save your changes first." : "It is tried once, and not recorded."}</span>
      </div>
      {outcome?.sent && (
        <div role="status">
          <Notice tone="good">The test message went out.</Notice>
        </div>
      )}
      {outcome?.error && <Notice tone="bad">It did not go out. {outcome.error}</Notice>}
    </section>
  );
}
