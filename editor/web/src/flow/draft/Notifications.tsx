import "../../pages/channels/channels.css";
import { Trash2 } from "lucide-react";
import type { Schemas } from "../../api/client";
import { isObject, type Json } from "../../api/json";
import { FieldInput } from "../../form/Fields";
import { ProblemLines } from "../../form/notes";
import { shareProblems } from "../../form/schema";
import { ChannelField } from "../../pages/channels/ChannelField";
import { Check } from "../../pages/policies/group/inputs";
import { IconButton } from "../../ui/Button";
import type { Problem } from "../model";
import { edit, useDraft } from "./store";

type Row = NonNullable<Schemas["FlowDocument"]["notifications"]>[number];

const ticks = [
  ["onFailure", "Fails"],
  ["onBadResult", "Is refused"],
  ["onDeadLetter", "Dead letter"],
  ["onSuccess", "Succeeds"],
  ["onQuiet", "Goes quiet"],
] as const;

const limits = [
  ["autoPauseAfter", "Auto-pause after failures", "So many in a row pause the flow, and the channels ticked Fails hear of it."],
  ["quietAfterMinutes", "Quiet after minutes", "So long without a record tells the channels ticked Goes quiet."],
] as const;

function setRows(rows: Row[]): void {
  edit((flow) => ({ ...flow, notifications: rows.length > 0 ? rows : undefined }));
}

/** Who hears of the flow's results, when it pauses itself, and when it counts as quiet. */
export function Notifications() {
  const flow = useDraft((draft) => draft.flow);
  const written = (flow.notifications ?? []) as Json;
  // A file can hold anything here. What the rows cannot show is left to Edit as JSON.
  const rows = Array.isArray(written) && written.every(isObject) ? (written as unknown as Row[]) : undefined;
  const paths = ["notifications", ...limits.map(([key]) => key), ...(rows ?? []).map((_, at) => `notifications[${at}]`)];
  const problems = shareProblems(
    useDraft((draft) => draft.problems).filter(({ node }) => !node),
    paths,
  );
  return (
    <>
      <fieldset className="field form-group">
        <legend className="field-label">Notifications</legend>
        <div className="form-rows">
          {rows?.map((row, at) => (
            <NotificationRow
              // biome-ignore lint/suspicious/noArrayIndexKey: a row keeps the focus while its channel changes
              key={at}
              row={row}
              number={at + 1}
              problems={problems.at(`notifications[${at}]`)}
              onChange={(changed) => setRows(changed ? rows.with(at, changed) : rows.toSpliced(at, 1))}
            />
          ))}
          {rows && (
            <ChannelField
              inRow
              label="Add a channel"
              none="Add a channel…"
              help="A run of the same outcome is one message, and the next says how many were held back. Changes apply once deployed."
              value={undefined}
              onChange={(channelId) => channelId && setRows([...rows, { channelId, onFailure: true, onBadResult: true }])}
            />
          )}
          <ProblemLines problems={rows ? problems.at("notifications") : [notRows]} path="notifications" />
        </div>
      </fieldset>
      <div className="form notification-limits">
        {limits.map(([key, name, help]) => (
          <FieldInput
            key={key}
            field={{ name, help, kind: "number", default: "Never" }}
            path={key}
            value={flow[key]}
            problems={problems.at(key)}
            onChange={(value) => edit((current) => ({ ...current, [key]: value }), `flow ${key}`)}
          />
        ))}
      </div>
    </>
  );
}

const notRows: Problem = { message: "the file's notifications are no list of rows; correct them with Edit as JSON" };

interface RowProps {
  row: Row;
  number: number;
  problems: Problem[];
  /** Undefined removes the row. */
  onChange: (row: Row | undefined) => void;
}

function NotificationRow({ row, number, problems, onChange }: RowProps) {
  return (
    <fieldset className="form-card notification-row" aria-label={`Notification ${number}`}>
      <ChannelField inRow label="Channel" value={row.channelId} onChange={(channelId = "") => onChange({ ...row, channelId })} />
      <IconButton label="Remove this notification" icon={Trash2} onClick={() => onChange(undefined)} />
      <div className="notification-ticks">
        {ticks.map(([key, label]) => (
          <Check
            key={key}
            label={label}
            checked={row[key] === true}
            onChange={(on) => onChange({ ...row, [key]: on || undefined })}
          />
        ))}
      </div>
      <ProblemLines problems={problems.map(({ field: _, ...problem }) => problem)} path="" />
    </fieldset>
  );
}
