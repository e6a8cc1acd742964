import { useMutation } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { confirmWithReason } from "../../ui/confirm";
import { counted } from "../../ui/format";
import { saveFile } from "../../ui/saveFile";
import { toast } from "../../ui/toast";
import { refreshHistory } from "../records/history";
import type { Selected } from "../retrying/selected";

export function useDownload({ selection }: Selected) {
  return useMutation({
    mutationFn: () => body(api.POST("/api/deadletters/export", { body: selection, parseAs: "blob" })),
    onSuccess: (lines) => saveFile("dead-letters.jsonl", lines),
  });
}

export function useDiscard() {
  return useMutation({
    async mutationFn({ selection, count, orMore, onDone }: Selected) {
      const reason = await confirmWithReason({
        title: `Discard ${orMore ? "at least " : ""}${counted(count, "dead letter")}?`,
        text: "What you discard leaves this inbox undelivered. It stays under Exchanges until retention removes it for good.",
        action: "Discard",
      });
      if (reason === undefined) return;
      const { discarded } = await body(api.POST("/api/deadletters/discard", { body: { ...selection, reason } }));
      toast(`Discarded ${counted(discarded, "dead letter")}.`);
      onDone?.();
      refreshHistory();
    },
  });
}

export function DownloadButton({ selected }: { selected: Selected }) {
  const download = useDownload(selected);
  return (
    <Button
      needs="payloads.view"
      icon={Download}
      disabled={selected.count === 0}
      busy={download.isPending}
      onClick={() => download.mutate()}
    >
      Download
    </Button>
  );
}

export function DiscardButton({ selected }: { selected: Selected }) {
  const discard = useDiscard();
  return (
    <Button needs="exchanges.operate" icon={Trash2} disabled={selected.count === 0} onClick={() => discard.mutate(selected)}>
      Discard…
    </Button>
  );
}
