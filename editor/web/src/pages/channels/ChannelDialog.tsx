import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { mayDiscard } from "../../ui/unsaved";
import { type StoredChannel, useOpenedChannel } from "./calls";
import { ChannelFields, useChannelEditing } from "./editing";
import { TestMessage } from "./TestMessage";

interface DialogProps {
  opened?: StoredChannel;
  onCreated?: (id: string) => void;
  onClose: () => void;
}

/** It lies over the page that needs the channel, so that page keeps its edits. */
export function ChannelDialog({ opened, onCreated, onClose }: DialogProps) {
  const editing = useChannelEditing(opened, ({ id, channel }) => {
    toast(`Saved ${channel.name}`);
    onClose();
    onCreated?.(id);
  });
  async function close(): Promise<void> {
    if (!editing.edited || (await mayDiscard())) onClose();
  }
  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" look="primary" busy={editing.busy}>
        {opened ? "Save" : "Create"}
      </Button>
    </>
  );
  return (
    <Dialog title={opened?.channel.name ?? "New channel"} shape="drawer" footer={footer} onSubmit={editing.save} onClose={close}>
      <ChannelFields editing={editing} />
      {opened && <TestMessage stored={opened} edited={editing.edited} />}
    </Dialog>
  );
}

export function OpenChannelDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const { data, error } = useOpenedChannel(id);
  if (data) return <ChannelDialog opened={data} onClose={onClose} />;
  return (
    error && (
      <Dialog title={id} onClose={onClose}>
        <ErrorNotice error={error} />
      </Dialog>
    )
  );
}
