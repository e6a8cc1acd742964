import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { useId } from "react";
import { api, body, sendText } from "../../api/client";
import { type JsonObject, jsonText } from "../../api/json";
import type { InputProps } from "../../form/context";
import { Group, Labelled } from "../../form/notes";
import { keyIn } from "../../form/schema";
import { TextInput } from "../../form/TextInput";
import { Button, IconButton } from "../../ui/Button";
import { DueTimes } from "./DueTimes";
import { daily, fitted, type Recurring, readRecurring, recurrences, written } from "./recurring";

export const scheduleRivals = ["Cron", "EverySeconds"];

const weekdays = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** A node's schedules, and the next runs of its whole config. */
export function SchedulesInput(props: InputProps) {
  const { field, value = [], owner = {}, onChange } = props;
  const read = Array.isArray(value) ? value.map(readRecurring) : [undefined];
  const own = read.filter((row) => row !== undefined);
  const rival = scheduleRivals.find((name) => owner[keyIn(owner, name)]);
  const rows = own.length === 0 && !rival ? [daily] : own;
  const change = (changed: Recurring[]): void => onChange(changed.map(written));
  return (
    <>
      {own.length < read.length ? (
        <TextInput {...props} field={{ ...field, kind: "value" }} />
      ) : (
        <Group {...props} field={{ ...field, help: rival && `${rival} sets the times now.` }}>
          {[...rows.entries()].map(([at, row]) => (
            <fieldset key={at} className="form-row form-card recurring" aria-label={`Schedule ${at + 1}`}>
              <RecurringInput row={row} onChange={(changed) => change(rows.with(at, fitted(changed)))} />
              {rows.length > 1 && (
                <div className="form-row-tools">
                  <IconButton label={`Remove schedule ${at + 1}`} icon={Trash2} onClick={() => change(rows.toSpliced(at, 1))} />
                </div>
              )}
            </fieldset>
          ))}
          <Button icon={Plus} className="form-add" onClick={() => change([...rows, daily])}>
            {rival ? `Use a schedule in place of ${rival}` : "Add a schedule"}
          </Button>
        </Group>
      )}
      <Preview config={owner} />
    </>
  );
}

function RecurringInput({ row, onChange }: { row: Recurring; onChange: (row: Recurring) => void }) {
  const { Recurrence, Backwards } = row;
  const part = (key: "Days" | "Hours" | "Minutes", from: number, to: number, text: (n: number) => string) => (
    <select
      className="input"
      aria-label={key}
      value={row[key]}
      onChange={({ target }) => onChange({ ...row, [key]: Number(target.value) })}
    >
      {(row[key] < from || row[key] > to) && <option>{row[key]}</option>}
      {Array.from({ length: to - from + 1 }, (_, at) => from + at).map((n) => (
        <option key={n} value={n}>
          {text(n)}
        </option>
      ))}
    </select>
  );
  const amount = (unit: string) => (n: number) => (Backwards ? `${n} ${unit}` : String(n).padStart(2, "0"));
  return (
    <div className="form-rows">
      <div className="row">
        <select
          className="input"
          aria-label="Recurrence"
          value={Recurrence}
          onChange={({ target }) => onChange({ ...row, Recurrence: target.value as Recurring["Recurrence"] })}
        >
          {recurrences.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {Recurrence === "Weekly" && part("Days", 0, 6, (n) => (Backwards ? `${n} d` : `on ${weekdays[n]}`))}
        {Recurrence === "Monthly" && part("Days", Backwards ? 0 : 1, 31, (n) => (Backwards ? `${n} d` : `on day ${n}`))}
      </div>
      <div className="row">
        {!Backwards && <span className="muted">{Recurrence === "Hourly" ? "at minute" : "at"}</span>}
        {Recurrence !== "Hourly" && part("Hours", 0, 23, amount("h"))}
        {Recurrence !== "Hourly" && !Backwards && ":"}
        {part("Minutes", 0, 59, amount("min"))}
        {Backwards && <span className="muted">before the end</span>}
      </div>
      <label className="row muted">
        <input type="checkbox" checked={Backwards} onChange={({ target }) => onChange({ ...row, Backwards: target.checked })} />
        Count from the end
      </label>
    </div>
  );
}

function Preview({ config }: { config: JsonObject }) {
  const text = jsonText(config);
  const { data, error } = useQuery({
    queryKey: ["schedule-preview", text],
    queryFn: () => body(api.POST("/api/schedules/preview", sendText(text))),
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
  });
  return (
    <div className="field">
      <span className="field-label">Next runs</span>
      {error ? <span className="muted">{error.message}</span> : data && <DueTimes {...data} />}
    </div>
  );
}

export function TimeZoneInput(props: InputProps) {
  const { value = "", path, onChange } = props;
  const zones = useId();
  if (typeof value !== "string") return <TextInput {...props} field={{ ...props.field, kind: "value" }} />;
  return (
    <Labelled {...props}>
      {(control) => (
        <>
          <input
            {...control}
            className="input"
            list={zones}
            placeholder="UTC"
            spellCheck={false}
            value={value}
            onChange={({ target }) => onChange(target.value || undefined, path)}
          />
          <datalist id={zones}>
            {Intl.supportedValuesOf("timeZone").map((zone) => (
              <option key={zone} value={zone} />
            ))}
          </datalist>
        </>
      )}
    </Labelled>
  );
}
