import "./channels.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { type JsonObject, jsonText } from "../../api/json";
import { NodeIcon } from "../../flow/NodeIcon";
import { Form } from "../../form/Form";
import { Prose } from "../../form/notes";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { problemsOf } from "../policies/calls";
import { Check, Select, TextField } from "../policies/group/inputs";
import { fieldError, isConflict } from "../settings/refusals";
import { type Channel, channelTypesQuery, createChannel, readChannel, type StoredChannel, writeChannel } from "./calls";

const blank: Channel = { name: "", type: "email", config: {} };

export type ChannelEditing = ReturnType<typeof useChannelEditing>;

/** Edits a channel as it was `opened`, or without that a new one. */
export function useChannelEditing(opened: StoredChannel | undefined, onSaved: (stored: StoredChannel) => void) {
  const [stored, setStored] = useState(opened);
  const [channel, setChannel] = useState(opened?.channel ?? blank);
  const take = (version: StoredChannel): void => {
    setStored(version);
    setChannel(version.channel);
  };
  const write = useMutation({
    meta: { showsError: true },
    async mutationFn({ sent, overwrite }: { sent: Channel; overwrite?: boolean }) {
      if (!stored) return createChannel(sent);
      return writeChannel(stored.id, sent, (overwrite ? await readChannel(stored.id) : stored).etag);
    },
    onSuccess(written, { sent }) {
      setStored(written);
      // The answer has references in place of typed secrets. What was typed meanwhile stays.
      setChannel((current) => (current === sent ? written.channel : current));
      onSaved(written);
    },
  });
  const reload = useMutation({ mutationFn: readChannel, onSuccess: take, onSettled: () => write.reset() });
  const choices = stored && (
    <>
      <Button onClick={() => reload.mutate(stored.id)}>Take theirs</Button>
      <Button onClick={() => write.mutate({ sent: channel, overwrite: true })}>Keep mine</Button>
    </>
  );
  const conflict = choices && isConflict(write.error) && (
    <Notice tone="bad" actions={choices}>
      Someone changed this channel while you had it open, so your change is not saved.
    </Notice>
  );
  return {
    stored,
    channel,
    edited: jsonText(channel) !== jsonText(stored?.channel ?? blank),
    change(part: Partial<Channel>): void {
      setChannel((current) => ({ ...current, ...part }));
      if (write.isError) write.reset();
    },
    discard(): void {
      if (stored) take(stored);
      write.reset();
    },
    save: () => write.mutate({ sent: channel }),
    busy: write.isPending,
    error: conflict ? null : write.error,
    conflict,
  };
}

export function ChannelFields({ editing: { channel, change, error, conflict } }: { editing: ChannelEditing }) {
  const { data: types = [], error: typesError } = useQuery(channelTypesQuery);
  const form = useId();
  // A look at another type loses nothing that was typed.
  const [configs, setConfigs] = useState<Record<string, JsonObject>>({});
  const choose = (name: string): void => {
    setConfigs({ ...configs, [channel.type]: channel.config });
    change({ type: name, config: configs[name] ?? {} });
  };
  const type = types.find(({ name }) => name === channel.type);
  const problems = problemsOf(error);
  const ofConfig = problems.flatMap((problem) =>
    problem.field === "name" || problem.field === "type" ? [] : { ...problem, field: problem.field?.replace(/^config\.?/, "") },
  );
  const about = type?.traits.channelOnly
    ? `${type.summary} ${type.help}`
    : "It gets each notification as a JSON document, whose fields it can read, as in `{{ payload.SubscriptionName }}`.";
  return (
    <>
      {conflict}
      <ErrorNotice error={typesError ?? (problems.length > 0 ? null : error)} />
      <TextField
        label="Name"
        help="Say who hears of it, such as “On call”."
        error={fieldError(error, "name")}
        value={channel.name}
        onChange={(name) => change({ name })}
      />
      <Field label="Type" error={fieldError(error, "type")} help={type && <Prose text={about} />}>
        {(control) => (
          <div className="channel-type">
            <NodeIcon name={type?.icon} />
            <Select
              {...control}
              choices={Object.fromEntries(types.map(({ name, title }) => [name, title]))}
              value={channel.type}
              onChange={choose}
            />
          </div>
        )}
      </Field>
      {type && (
        <Form
          key={type.name}
          id={`${form}/${type.name}`}
          fields={type.fields}
          value={channel.config}
          problems={ofConfig}
          noSample="It is filled in for each message."
          readsSecrets={type.traits.connects}
          onChange={(config) => change({ config })}
        />
      )}
      <Check
        label={
          <>
            Default channel<span className="muted">: for Notifiers and webhooks that name none</span>
          </>
        }
        checked={Boolean(channel.default)}
        onChange={(on) => change({ default: on || undefined })}
      />
    </>
  );
}
