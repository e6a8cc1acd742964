import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { api, body } from "../../api/client";
import { usePages } from "../../api/usePages";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { Time } from "../../ui/Time";
import { toast } from "../../ui/toast";
import { useParam } from "../../ui/useParam";
import { useLive } from "../watch/store";
import { Changes } from "./Changes";
import { getRevision } from "./calls";
import { edit, useDraft } from "./store";

/** It is open while the address has `revision`: a number, or "latest". */
export function RevisionsDialog({ id }: { id: string }) {
  const [param, setParam] = useParam("revision");
  const draft = useDraft(({ flow }) => flow);
  const deployed = useLive(({ status }) => status?.revision);
  const list = usePages(["revisions", id, deployed], (cursor) =>
    body(api.GET("/api/flows/{id}/revisions", { params: { path: { id }, query: { cursor } } })),
  );
  const number = Number(param) || list.items[0]?.number || 0;
  const { data: revision, error } = useQuery({
    queryKey: ["revision", id, number],
    queryFn: () => getRevision(id, number),
    enabled: number !== 0,
    staleTime: Infinity,
  });
  const close = (): void => setParam("");
  const restore = (): void => {
    if (!revision) return;
    // A revision with no layout leaves the nodes where they are.
    const layout = revision.nodes.map((node) => [node.id, revision.layout[node.id] ?? draft.layout[node.id]]);
    edit(() => ({ ...revision, layout: Object.fromEntries(layout.filter(([, point]) => point)) }));
    toast(`The draft is now revision ${number}. Deploy to run it, or undo.`);
    close();
  };
  const footer = number !== 0 && (
    <Button needs="subscriptions.edit" look="primary" icon={History} disabled={!revision} onClick={restore}>
      Restore revision {number}
    </Button>
  );
  return (
    <Dialog title="Revisions" shape="wide" footer={footer} onClose={close}>
      <ErrorNotice error={list.error ?? error} />
      {list.isPending && <Loading />}
      {list.last?.total === 0 && (
        <Empty icon={History} title="No revisions yet">
          Each deploy makes one, which you can compare and restore here.
        </Empty>
      )}
      {list.total > 0 && (
        <div className="revisions">
          <nav aria-label="Revisions">
            {list.items.map((item) => (
              <button
                key={item.number}
                type="button"
                aria-current={item.number === number}
                onClick={() => setParam(`${item.number}`)}
              >
                <span className="row">
                  <strong className="grow">Revision {item.number}</strong>{" "}
                  {item.number === deployed && <Badge tone="good">Deployed</Badge>}
                </span>{" "}
                <span className="muted">
                  <Time at={item.deployedAt} />
                </span>
              </button>
            ))}
            {list.items.length < list.total && (
              <button type="button" onClick={list.more}>
                Show older ones
              </button>
            )}
          </nav>
          <div className="stack grow">
            <h3>From revision {number} to the draft</h3>
            {revision && <Changes before={revision} after={draft} same="The draft is the same as this revision." />}
          </div>
        </div>
      )}
    </Dialog>
  );
}
