import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { type ComponentType, type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
import { isObject, type Json } from "../api/json";
import { Button, IconButton } from "../ui/Button";
import type { InputProps } from "./context";
import { mayNameCredential } from "./credentials";
import { focusFirstField } from "./focus";
import { Group } from "./notes";
import { type FieldSchema, pathTo, shareProblems } from "./schema";
import { useOwnForm, useTyping } from "./useTyping";

type RowsProps = InputProps & { Item: ComponentType<InputProps> };

/** An item of a list or map. One that is still blank is on screen, but not in the config. */
interface Row {
  id: number;
  key: string;
  value: Json | undefined;
}

let lastId = 0;

function useRows({ value, onChange }: InputProps, entries: [string, Json][], write: (rows: Row[]) => Json) {
  const [rows, setRows] = useOwnForm<Row[]>(value, (before) =>
    entries.map(([key, item], i) => ({ id: before?.[i]?.id ?? ++lastId, key, value: item })),
  );
  const set = (changed: Row[], typedAt?: string): void => {
    const filled = changed.filter((row) => row.key !== "" || row.value !== undefined);
    const written = filled.length > 0 ? write(filled) : undefined;
    setRows(changed, written);
    onChange(written, typedAt);
  };
  const list = useRef<HTMLDivElement>(null);
  return {
    rows,
    list,
    set,
    change: (row: Row, change: Partial<Row>, typedAt?: string) =>
      set(rows.with(rows.indexOf(row), { ...row, ...change }), typedAt),
    focus: (index: number) => focusFirstField(list.current?.children[index]),
    add(item?: Json): void {
      const added = [...rows, { id: ++lastId, key: "", value: item }];
      flushSync(() => (item === undefined ? setRows(added, value) : set(added)));
      focusFirstField(list.current?.children[rows.length]);
    },
    remove(row: Row): void {
      list.current?.querySelector<HTMLElement>(":scope > .form-add")?.focus();
      set(rows.filter((other) => other !== row));
    },
  };
}

const itemsOf = (field: FieldSchema): FieldSchema => field.items ?? { name: "", kind: "value" };

export function ListInput({ Item, ...props }: RowsProps) {
  const { field, path, value, problems } = props;
  const entries = (Array.isArray(value) ? value : []).map((item): [string, Json] => ["", item]);
  const { rows, list, set, change, add, remove } = useRows(props, entries, (filled) => filled.map((row) => row.value ?? null));
  const filled = rows.filter((row) => row.value !== undefined);
  const pathOf = (row: Row): string => `${path}[${filled.indexOf(row)}]`;
  const shared = shareProblems(problems, filled.map(pathOf));
  const item = itemsOf(field);
  const mover = (row: Row, from: number, by: number): ReactNode => {
    const other = rows[from + by];
    return (
      <IconButton
        label={`Move item ${from + 1} ${by < 0 ? "up" : "down"}`}
        icon={by < 0 ? ArrowUp : ArrowDown}
        // A disabled button would lose the focus when its row reaches the end.
        aria-disabled={!other}
        onClick={() => other && set(rows.with(from, other).with(from + by, row))}
      />
    );
  };
  return (
    <Group {...props} problems={shared.rest}>
      <div className="form-rows" ref={list}>
        {rows.map((row, i) => (
          <div key={row.id} className={item.kind === "object" ? "form-row form-card" : "form-row"}>
            <Item
              inRow
              field={{ ...item, name: `${field.name} ${i + 1}`, secret: field.secret }}
              path={pathOf(row)}
              value={row.value}
              problems={shared.at(pathOf(row))}
              onChange={(changed, typedAt) => change(row, { value: changed }, typedAt)}
            />
            <div className="form-row-tools">
              {rows.length > 1 && mover(row, i, -1)}
              {rows.length > 1 && mover(row, i, 1)}
              <IconButton label={`Remove item ${i + 1}`} icon={X} onClick={() => remove(row)} />
            </div>
          </div>
        ))}
        <AddButton field={field} onClick={() => add(item.kind === "object" ? {} : undefined)} />
      </div>
    </Group>
  );
}

export function MapInput({ Item, ...props }: RowsProps) {
  const { field, path, value, problems } = props;
  const { rows, list, change, focus, add, remove } = useRows(props, isObject(value) ? Object.entries(value) : [], (filled) =>
    Object.fromEntries(filled.map((row) => [row.key, row.value === undefined ? "" : row.value])),
  );
  const pathOf = (row: Row): string => pathTo(path, row.key || " ");
  const shared = shareProblems(problems, rows.map(pathOf));
  const unnamed = rows.findIndex((row) => row.key === "");
  const secretOf = (row: Row) =>
    field.secret !== "headers" || !row.key || mayNameCredential(row.key) ? field.secret : undefined;
  return (
    <Group {...props} problems={shared.rest}>
      <div className="form-rows" ref={list}>
        {rows.map((row, i) => (
          <div key={row.id} className="form-row form-card">
            <div className="form-pair">
              <KeyInput
                label={`${field.name} name ${i + 1}`}
                name={row.key}
                taken={(name) => rows.some((other) => other !== row && other.key === name)}
                // Half a header's name may be that of a credential, and saving would make a secret of its value.
                waits={field.secret === "headers"}
                onChange={(key) => change(row, { key }, `${path} name ${i}`)}
              />
              <Item
                inRow
                field={{ ...itemsOf(field), name: `${field.name} value ${i + 1}`, secret: secretOf(row) }}
                path={pathOf(row)}
                value={row.value}
                problems={shared.at(pathOf(row))}
                onChange={(changed, typedAt) => change(row, { value: changed }, typedAt)}
              />
            </div>
            <div className="form-row-tools">
              <IconButton label={`Remove ${row.key || `item ${i + 1}`}`} icon={X} onClick={() => remove(row)} />
            </div>
          </div>
        ))}
        <AddButton field={field} onClick={() => (unnamed < 0 ? add() : focus(unnamed))} />
      </div>
    </Group>
  );
}

function AddButton({ field, onClick }: { field: FieldSchema; onClick: () => void }) {
  return (
    <Button className="form-add" icon={Plus} onClick={onClick}>
      Add<span className="unseen"> to {field.name}</span>
    </Button>
  );
}

interface KeyProps {
  label: string;
  name: string;
  taken: (name: string) => boolean;
  waits: boolean;
  onChange: (name: string) => void;
}

function KeyInput({ label, name, taken, waits, onChange }: KeyProps) {
  const { text, fault, type, finish } = useTyping<string>({
    value: name,
    show: () => name,
    read: (typed) => (taken(typed) ? { fault: "Not applied: another row has this name." } : { value: typed }),
    waits: () => waits,
    onChange,
  });
  return (
    <div className="field">
      <input
        className="input mono"
        aria-label={label}
        aria-invalid={Boolean(fault)}
        placeholder="Name"
        spellCheck={false}
        autoComplete="off"
        value={text}
        onChange={(event) => type(event.target.value)}
        onBlur={finish}
        onKeyDown={(event) => event.key === "Enter" && finish()}
      />
      {fault && <div className="field-error">{fault}</div>}
    </div>
  );
}
