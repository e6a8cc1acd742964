import { createContext, type ReactNode } from "react";
import type { Json, JsonObject } from "../api/json";
import type { FieldSchema, Problem } from "./schema";

/** What a form knows of the place in which it is used. */
export interface Surroundings {
  /** Tells this form from all others, so that it finds its unfinished text again. */
  id: string;
  /** The record that expressions are completed from and tried on. */
  sample?: { payload: string; meta: string; error?: string };
  /** Says how to get a sample. */
  noSample?: ReactNode;
  /** The flow whose state expressions read, and the keys that its draft sets. */
  flow?: { id: string; stateKeys: () => string[] };
  readsSecrets?: boolean;
  /** Says why some text cannot go into the field at a path. */
  refuse?: (path: string, text: string) => string | undefined;
}

export const FormContext = createContext<Surroundings>({ id: "" });

export interface InputProps {
  field: FieldSchema;
  /** As problems name it, such as Cases[0].When. */
  path: string;
  value: Json | undefined;
  /** The object that the field is a key of. */
  owner?: JsonObject;
  problems: Problem[];
  /** In a row of a list or map, the label is only for screen readers. */
  inRow?: boolean;
  /** Undefined leaves the field out. `typedAt` is the path of the field, if the change is typing. */
  onChange: (value: Json | undefined, typedAt?: string) => void;
}
