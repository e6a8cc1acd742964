import { Plus, Trash2 } from "lucide-react";
import { useId, useState } from "react";
import { Button, IconButton } from "../../../ui/Button";
import { anyFailure, isAnyFailure, type Matcher } from "../model";
import { comparisons, takesValue, valueText } from "../words";
import type { ErrorAt } from "./GroupForm";
import { Check, Select } from "./inputs";

const kinds = {
  any: "Any failure",
  contains: "Text contains",
  regex: "Text matches regex",
  exceptionType: "Error type is",
  jsonPath: "Body's JSON field",
};

const blanks: Record<keyof typeof kinds, Matcher> = {
  any: anyFailure,
  contains: { type: "contains", value: "" },
  regex: { type: "regex", pattern: "" },
  exceptionType: { type: "exceptionType", value: "" },
  jsonPath: { type: "jsonPath", path: "", op: "Eq", value: "" },
};

const commonTypes = ["HttpRequestException", "TimeoutException", "CircuitOpenException", "IOException", "FlowException"];

const regexFlags = { i: "Ignore case", m: "^ and $ fit each line", s: ". fits a line break" };

interface MatchersProps {
  matchers: Matcher[];
  errorAt: ErrorAt;
  onChange: (matchers: Matcher[]) => void;
}

export function Matchers({ matchers, errorAt, onChange }: MatchersProps) {
  return (
    <>
      {[...matchers.entries()].map(([at, matcher]) => (
        <MatcherRow
          key={at}
          name={`Matcher ${at + 1}`}
          matcher={matcher}
          errorAt={(...keys) => errorAt(...keys.map((key) => `matchers[${at}]${key && "."}${key}`))}
          onChange={(changed) => onChange(changed ? matchers.with(at, changed) : matchers.toSpliced(at, 1))}
        />
      ))}
      <Button icon={Plus} className="group-add" onClick={() => onChange([...matchers, blanks.contains])}>
        Add a matcher
      </Button>
    </>
  );
}

interface RowProps {
  name: string;
  matcher: Matcher;
  errorAt: ErrorAt;
  /** Without a matcher it removes the row. */
  onChange: (matcher?: Matcher) => void;
}

function MatcherRow({ name, matcher, errorAt, onChange }: RowProps) {
  const id = useId();
  // A pattern may pass through ".*" while it is typed, which must not take its input away.
  const [typed, setTyped] = useState<Matcher>();
  const kind = isAnyFailure(matcher) && typed !== matcher ? "any" : matcher.type;
  const change = (part: Partial<Matcher>): void => {
    const changed = { ...matcher, ...part };
    setTyped(changed);
    onChange(changed);
  };
  const text = (key: "value" | "pattern" | "path", example: string) => (
    <input
      className="input mono"
      aria-label={`${name}: ${key}`}
      aria-invalid={Boolean(errorAt(key, ""))}
      aria-describedby={`${id}-error`}
      placeholder={`such as ${example}`}
      autoComplete="off"
      spellCheck={false}
      list={kind === "exceptionType" ? `${id}-types` : undefined}
      value={key === "value" ? valueText(matcher) : (matcher[key] ?? "")}
      onChange={({ target }) => change({ [key]: target.value })}
    />
  );
  const flags = matcher.flags ?? "i";
  const error = errorAt("", "type", "path", "op", "value", "pattern", "flags", "caseSensitive", "includeInner");
  return (
    <div className="matcher">
      <Select
        aria-label={name}
        aria-invalid={Boolean(errorAt("type"))}
        aria-describedby={`${id}-error`}
        choices={kinds}
        value={kind}
        onChange={(chosen) => onChange(blanks[chosen])}
      />
      <div className="matcher-fields">
        {kind === "any" && <span className="muted matcher-any">Whatever its text says.</span>}
        {kind === "contains" && (
          <>
            {text("value", "503:")}
            <Check
              label="Match case"
              checked={Boolean(matcher.caseSensitive)}
              onChange={(on) => change({ caseSensitive: on || undefined })}
            />
          </>
        )}
        {kind === "regex" && text("pattern", "^5\\d\\d:")}
        {kind === "regex" &&
          Object.entries(regexFlags).map(([flag, label]) => (
            <Check
              key={flag}
              label={label}
              checked={flags.includes(flag)}
              onChange={(on) => change({ flags: on ? flags + flag : flags.replaceAll(flag, "") })}
            />
          ))}
        {kind === "exceptionType" && (
          <>
            {text("value", "TimeoutException")}
            <datalist id={`${id}-types`}>
              {commonTypes.map((type) => (
                <option key={type} value={type} />
              ))}
            </datalist>
            <Check
              label="Also as a cause of the error"
              checked={matcher.includeInner !== false}
              onChange={(includeInner) => change({ includeInner })}
            />
          </>
        )}
        {kind === "jsonPath" && (
          <>
            {text("path", "$.error.code")}
            <div className="policy-pair">
              <Select
                aria-label={`${name}: comparison`}
                choices={comparisons}
                value={matcher.op ?? "Eq"}
                onChange={(op) => change({ op, value: matcher.value === undefined ? "" : matcher.value })}
              />
              {takesValue(matcher) && text("value", "LOCKED")}
            </div>
          </>
        )}
      </div>
      <IconButton label={`Remove ${name.toLowerCase()}`} icon={Trash2} onClick={() => onChange()} />
      <div id={`${id}-error`} className="field-error" hidden={!error}>
        {error}
      </div>
    </div>
  );
}
