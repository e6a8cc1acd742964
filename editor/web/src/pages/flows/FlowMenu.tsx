import { useMutation } from "@tanstack/react-query";
import { Download, Ellipsis, Pause, Play } from "lucide-react";
import { api, body, queryClient } from "../../api/client";
import { IconButton } from "../../ui/Button";
import { Menu, MenuItem } from "../../ui/Menu";
import { saveFile } from "../../ui/saveFile";
import { type FlowSummary, flowListKey } from "./useFlows";

export function FlowMenu({ flow: { id, name, state } }: { flow: FlowSummary }) {
  const params = { path: { id } };
  const control = useMutation({
    mutationFn: (verb: "pause" | "resume") => api.POST(`/api/flows/{id}/${verb}`, { params }),
    onSettled: () => queryClient.invalidateQueries({ queryKey: flowListKey }),
  });
  const exporting = useMutation({
    mutationFn: async () => saveFile(`${id}.json`, await body(api.GET("/api/flows/{id}", { params, parseAs: "blob" }))),
  });
  return (
    <Menu trigger={<IconButton label={`Actions for ${name || id}`} icon={Ellipsis} />}>
      {state === "Running" && (
        <MenuItem needs="subscriptions.operate" icon={Pause} label="Pause" onSelect={() => control.mutate("pause")} />
      )}
      {state !== "Running" && state !== "Draft" && (
        <MenuItem needs="subscriptions.operate" icon={Play} label="Resume" onSelect={() => control.mutate("resume")} />
      )}
      <MenuItem icon={Download} label="Export" onSelect={() => exporting.mutate()} />
    </Menu>
  );
}
