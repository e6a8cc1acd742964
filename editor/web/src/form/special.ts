import type { ComponentType } from "react";
import type { JsonObject } from "../api/json";
import { ChannelDialog, OpenChannelDialog } from "../pages/channels/ChannelDialog";
import { channelAddress, channelsKey, listChannels } from "../pages/channels/calls";
import { listPolicies, policiesKey } from "../pages/policies/calls";
import { InlineGroups } from "../pages/policies/group/InlineGroups";
import { policyAddress } from "../pages/policies/model";
import { NewPolicyDialog } from "../pages/policies/NewPolicyDialog";
import { SchedulesInput, scheduleRivals, TimeZoneInput } from "../pages/schedules/inputs";
import type { InputProps } from "./context";
import type { Referent } from "./ReferenceInput";
import { type FieldSchema, keyIn, withKey } from "./schema";

export const channelReferent: Referent = {
  noun: "channel",
  key: channelsKey,
  list: listChannels,
  addressOf: channelAddress,
  NewDialog: ChannelDialog,
  OpenDialog: OpenChannelDialog,
};

/** By a field's `refers`. */
export const referents = new Map<string | undefined, Referent>([
  ["policy", { noun: "policy", key: policiesKey, list: listPolicies, addressOf: policyAddress, NewDialog: NewPolicyDialog }],
  ["channel", channelReferent],
]);

interface Widget {
  Input: ComponentType<InputProps>;
  /** The kind of thing that the widget writes inline, in place of a reference to one. */
  insteadOf?: string;
  /** The sibling fields that say the same thing in another way. */
  rivals?: string[];
}

/** By a field's `widget`. */
export const widgets = new Map<string | undefined, Widget>([
  ["policy-groups", { Input: InlineGroups, insteadOf: "policy" }],
  ["schedules", { Input: SchedulesInput, rivals: scheduleRivals }],
  ["time-zone", { Input: TimeZoneInput }],
]);

const replaces = (inline: FieldSchema, reference: FieldSchema): boolean =>
  Boolean(reference.refers) && widgets.get(inline.widget)?.insteadOf === reference.refers;

/** Leaves out what cannot be set together with a field. */
export function withoutRivals(field: FieldSchema, siblings: FieldSchema[], object: JsonObject): JsonObject {
  const ways = siblings.map(({ name, widget }) => [name, ...(widgets.get(widget)?.rivals ?? [])]);
  const areWays = (other: FieldSchema): boolean =>
    other !== field && ways.some((names) => names.includes(field.name) && names.includes(other.name));
  return siblings
    .filter((other) => replaces(field, other) || replaces(other, field) || areWays(other))
    .reduce((rest, { name }) => withKey([], rest, keyIn(rest, name), undefined), object);
}
