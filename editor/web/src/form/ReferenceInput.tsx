import { useQuery } from "@tanstack/react-query";
import { ArrowUpRight, Plus } from "lucide-react";
import { type ComponentType, useState } from "react";
import { Link } from "wouter";
import { Button, IconButton } from "../ui/Button";
import type { InputProps } from "./context";
import { Labelled } from "./notes";

/** A kind of thing that is kept outside the flow, and that a field names by its id. */
export interface Referent {
  noun: string;
  /** The query's key starts with this, so that whatever changes such things refreshes it. */
  key: string;
  list: () => Promise<{ id: string; name: string }[]>;
  addressOf: (id: string) => string;
  NewDialog: ComponentType<{ onCreated: (id: string) => void; onClose: () => void }>;
  /** Opens one over the page, in place of a link that leaves it. */
  OpenDialog?: ComponentType<{ id: string; onClose: () => void }>;
}

interface ReferenceProps extends InputProps {
  referent: Referent;
  /** What it means to pick none. */
  none?: string;
}

export function ReferenceInput({ referent, none = "Not set", ...props }: ReferenceProps) {
  const { noun, key, list, addressOf, NewDialog, OpenDialog } = referent;
  const { data: things, error } = useQuery({ queryKey: [key, "choices"], queryFn: list });
  const [creating, setCreating] = useState(false);
  const [open, setOpen] = useState(false);
  const id = String(props.value ?? "");
  const known = things?.some((thing) => thing.id === id);
  return (
    <Labelled {...props} fault={error?.message}>
      {(control) => (
        <div className="row form-reference">
          <select
            {...control}
            className="input grow"
            aria-required={props.field.required}
            value={id}
            onChange={({ target }) => props.onChange(target.value || undefined)}
          >
            <option value="">{none}</option>
            {id && !known && <option value={id}>{things ? `${id} (not found)` : id}</option>}
            {things?.map((thing) => (
              <option key={thing.id} value={thing.id}>
                {things.some((other) => other !== thing && other.name === thing.name)
                  ? `${thing.name} (${thing.id})`
                  : thing.name}
              </option>
            ))}
          </select>
          {known && OpenDialog && (
            <IconButton look="plain" label={`Open this ${noun}`} icon={ArrowUpRight} onClick={() => setOpen(true)} />
          )}
          {open && OpenDialog && <OpenDialog id={id} onClose={() => setOpen(false)} />}
          {known && !OpenDialog && (
            <Link to={addressOf(id)} className="button square" aria-label={`Open this ${noun}`} title={`Open this ${noun}`}>
              <ArrowUpRight />
            </Link>
          )}
          <Button icon={Plus} aria-label={`New ${noun}…`} onClick={() => setCreating(true)}>
            New…
          </Button>
          {creating && <NewDialog onCreated={(made) => props.onChange(made)} onClose={() => setCreating(false)} />}
        </div>
      )}
    </Labelled>
  );
}
