import { useMutation, useQuery } from "@tanstack/react-query";
import { Compass, Trash2 } from "lucide-react";
import { Link, useLocation } from "wouter";
import { ApiError, type Schemas } from "../../api/client";
import { Editable } from "../../ui/access";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { toast } from "../../ui/toast";
import { useWarningOnLeave } from "../../ui/unsaved";
import { channelListQuery, deleteChannel, type StoredChannel, useOpenedChannel } from "./calls";
import { ChannelFields, useChannelEditing } from "./editing";
import { RecentSends } from "./RecentSends";
import { TestMessage } from "./TestMessage";

type Use = Schemas["ChannelUse"];

const listAddress = "/settings/channels";
const trail: [string, string][] = [["Channels", listAddress]];

const kinds: Record<Use["kind"], { title: string; path: string }> = {
  flow: { title: "Flow", path: "/flows" },
  policy: { title: "Retry policy", path: "/policies" },
  endpoint: { title: "Webhook endpoint", path: "/webhooks" },
};

export function ChannelPage({ id }: { id: string }) {
  const { data, error } = useOpenedChannel(id);
  if (data) return <OpenChannel opened={data} />;
  if (!error) return <Loading />;
  return (
    <Page title={id} trail={trail}>
      {error instanceof ApiError && error.failure.status === 404 ? (
        <Empty icon={Compass} title={`There is no channel “${id}”`}>
          <Link to={listAddress}>Go to your channels</Link>
        </Empty>
      ) : (
        <ErrorNotice error={error} />
      )}
    </Page>
  );
}

function OpenChannel({ opened }: { opened: StoredChannel }) {
  const editing = useChannelEditing(opened, ({ channel }) => toast(`Saved ${channel.name}`));
  const { stored = opened, edited } = editing;
  useWarningOnLeave(edited);
  const uses = useQuery(channelListQuery).data?.find(({ id }) => id === opened.id)?.usedBy;
  return (
    <Page title={stored.channel.name} trail={trail} actions={<DeleteButton stored={stored} uses={uses ?? []} />}>
      <div className="channel-columns">
        <form
          className="card stack"
          aria-label="Channel settings"
          onSubmit={(event) => {
            event.preventDefault();
            editing.save();
          }}
        >
          <Editable needs="settings.edit">
            <ChannelFields editing={editing} />
          </Editable>
          <div className="row">
            <span className="grow muted">{edited && "Not saved yet"}</span>
            {edited && <Button onClick={editing.discard}>Discard</Button>}
            <Button needs="settings.edit" type="submit" look={edited ? "primary" : "plain"} busy={editing.busy}>
              Save
            </Button>
          </div>
        </form>
        <div className="channel-parts">
          <TestMessage stored={stored} edited={edited} />
          <section className="stack">
            <h2>Used by</h2>
            {uses?.length === 0 && (
              <p className="card muted">Nothing yet. Pick it in a flow's settings, a Notifier or a retry policy.</p>
            )}
            {uses && uses.length > 0 && (
              <ul className="card channel-users">
                {uses.map(({ kind, id, name }) => (
                  <li key={`${kind}/${id}`} className="row">
                    <Link to={`${kinds[kind].path}/${id}`} className="clip">
                      {name}
                    </Link>
                    <Badge>{kinds[kind].title}</Badge>
                  </li>
                ))}
              </ul>
            )}
          </section>
          <RecentSends channelId={opened.id} />
        </div>
      </div>
    </Page>
  );
}

function DeleteButton({ stored, uses }: { stored: StoredChannel; uses: Use[] }) {
  const [, navigate] = useLocation();
  const { name } = stored.channel;
  const remove = useMutation({
    mutationFn: deleteChannel,
    onSuccess() {
      toast(`Deleted ${name}`);
      navigate(listAddress);
    },
  });
  async function ask(): Promise<void> {
    if (uses.length > 0) return toast(`First take this channel out of ${uses.map((use) => use.name).join(", ")}.`, "warn");
    const text = "Its settings cannot be brought back.";
    if (await confirm({ title: `Delete ${name}?`, text, action: "Delete" })) remove.mutate(stored);
  }
  return (
    <Button needs="settings.edit" icon={Trash2} busy={remove.isPending} onClick={ask}>
      Delete…
    </Button>
  );
}
