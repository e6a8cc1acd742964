import { Download, Ellipsis, Gauge, RotateCw, Trash2 } from "lucide-react";
import { useLocation } from "wouter";
import type { Schemas } from "../../api/client";
import { Allowed } from "../../ui/access";
import { Button, IconButton } from "../../ui/Button";
import { count } from "../../ui/format";
import { Menu, MenuItem, MenuLine } from "../../ui/Menu";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { setParams } from "../../ui/useParam";
import { upTo } from "../records/filter";
import { Place } from "../records/parts";
import { askToReplay, askToRetry } from "../retrying/RetryMany";
import { useDiscard, useDownload } from "./actions";

type Cause = Schemas["Cause"];

const addressOf = ({ flow, node, status, id }: Cause): string =>
  `/deadletters?${new URLSearchParams({ flow, node, status, cause: id })}`;

const columns: Column<Cause>[] = [
  { title: "Letters", width: 92, number: true, cell: (cause) => <strong className="cause-count">{count(cause.count)}</strong> },
  {
    title: "Cause",
    cell: (cause) => (
      <div className="two-lines">
        <span className="clip cause-text" title={cause.text}>
          {cause.text}
        </span>
        <span className="muted clip">
          <Place {...cause} />
        </span>
      </div>
    ),
  },
  { title: "First", width: 104, cell: ({ firstAt }) => <Time at={firstAt} /> },
  { title: "Last", width: 104, cell: ({ lastAt }) => <Time at={lastAt} /> },
  { title: "Actions", head: <span className="unseen">Actions</span>, width: 250, cell: (cause) => <Actions cause={cause} /> },
];

export function Causes({ causes }: { causes: Cause[] }) {
  const [, navigate] = useLocation();
  const open = (cause: Cause): void => navigate(addressOf(cause));
  return <Table label="Causes" columns={columns} rows={causes} rowHeight={56} keyOf={addressOf} onOpen={open} />;
}

function Actions({ cause }: { cause: Cause }) {
  const selected = { selection: { filter: upTo(cause.filter, cause.lastAt) }, count: cause.count };
  const download = useDownload(selected);
  const discard = useDiscard();
  return (
    <div className="row cause-actions">
      <Button onClick={() => setParams({ exchange: cause.newestId })}>
        <Allowed needs="exchanges.operate" otherwise="Show one">
          Try one
        </Allowed>
      </Button>
      <Button needs="exchanges.operate" icon={Gauge} onClick={() => askToReplay(selected)}>
        Replay…
      </Button>
      <Allowed needs="exchanges.operate">
        <Menu trigger={<IconButton label="More actions" icon={Ellipsis} busy={download.isPending} />}>
          <MenuItem label="Retry all at once…" icon={RotateCw} onSelect={() => askToRetry(selected)} />
          <MenuItem label="Download all" icon={Download} onSelect={() => download.mutate()} />
          <MenuLine />
          <MenuItem label="Discard all…" icon={Trash2} danger onSelect={() => discard.mutate(selected)} />
        </Menu>
      </Allowed>
    </div>
  );
}
