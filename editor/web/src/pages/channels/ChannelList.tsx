import { useQuery } from "@tanstack/react-query";
import { Bell, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import type { Schemas } from "../../api/client";
import { NodeIcon } from "../../flow/NodeIcon";
import { Button } from "../../ui/Button";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { BrandColour } from "./BrandColour";
import { ChannelDialog } from "./ChannelDialog";
import { channelAddress, channelListQuery, channelTypesQuery } from "./calls";

type Summary = Schemas["ChannelSummary"];

function Name(channel: Summary) {
  return (
    <div className="row">
      <Link to={channelAddress(channel.id)} className="quiet-link clip">
        {channel.name}
      </Link>
      {channel.default && <Badge tone="accent">Default</Badge>}
    </div>
  );
}

function Type({ name }: { name: string }) {
  const type = useQuery(channelTypesQuery).data?.find((other) => other.name === name);
  return (
    <div className="row">
      <NodeIcon name={type?.icon} />
      {type?.title ?? name}
    </div>
  );
}

const columns: Column<Summary>[] = [
  { title: "Name", width: 320, cell: Name },
  { title: "Type", width: 200, cell: ({ type }) => <Type name={type} /> },
  { title: "Used by", cell: ({ usedBy }) => usedBy.map(({ name }) => name).join(", ") || <span className="muted">Nothing</span> },
  { title: "Changed", width: 120, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function ChannelList() {
  const { data: channels, error, isPending } = useQuery(channelListQuery);
  const [creating, setCreating] = useState(false);
  const [, navigate] = useLocation();
  const open = (id: string): void => navigate(channelAddress(id));
  return (
    <>
      <div className="filter-bar">
        <p className="muted grow">
          Where notifications and alerts go. Flows, Notifier nodes and retry policies pick one by name.
        </p>
        <Button needs="settings.edit" look="primary" icon={Plus} onClick={() => setCreating(true)}>
          New channel
        </Button>
      </div>
      <ErrorNotice error={error} />
      {isPending && <Loading />}
      {channels?.length === 0 && (
        <Empty icon={Bell} title="No channels yet">
          <p>Add one for email, Teams or Slack. Then pick it in a flow's settings, to hear when the flow fails.</p>
        </Empty>
      )}
      {channels && channels.length > 0 && (
        <>
          <Table label="Channels" columns={columns} rows={channels} keyOf={({ id }) => id} onOpen={({ id }) => open(id)} />
          <BrandColour />
        </>
      )}
      {creating && <ChannelDialog onCreated={open} onClose={() => setCreating(false)} />}
    </>
  );
}
