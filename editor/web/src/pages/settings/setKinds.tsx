import { Globe, Handshake, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** What tells globals and partners apart. Both are named sets of values. */
export interface SetKind {
  collection: "globals" | "partners";
  title: string;
  one: string;
  icon: LucideIcon;
  about: ReactNode;
  firstStep: string;
  /** How an expression reads a value of the set. */
  use: (id: string) => string;
}

export const globals: SetKind = {
  collection: "globals",
  title: "Globals",
  one: "set",
  icon: Globe,
  about: (
    <>
      Values that all flows share, in named sets. Write <code>{"{{ globals.SET.KEY }}"}</code> in a node.
    </>
  ),
  firstStep: "Add a set for what you would otherwise repeat in many nodes, such as an address or a rate.",
  use: (id) => `Nodes read a value as {{ globals${/^[A-Za-z_]\w*$/.test(id) ? `.${id}` : `["${id}"]`}.KEY }}.`,
};

export const partners: SetKind = {
  collection: "partners",
  title: "Partners",
  one: "partner",
  icon: Handshake,
  about: (
    <>
      Values that differ for each partner. <code>{"{{ partner.KEY }}"}</code> reads from the one that a record’s{" "}
      <code>meta.partner</code> names.
    </>
  ),
  firstStep: "Add each partner with its own address and terms, and one flow can serve them all.",
  use: (id) => `Where meta.partner is “${id}”, nodes read a value as {{ partner.KEY }}.`,
};
