import "./policies.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Menu, MenuItem } from "../../ui/Menu";
import { Notice } from "../../ui/Notice";
import { problemsOf, runTest, testText } from "./calls";
import { Segments } from "./group/inputs";
import type { FailureKind, Group } from "./model";
import { Timeline } from "./Timeline";
import { kindNames } from "./words";

const attemptsToSimulate = 100;
const typingPause = 200;

interface Sample {
  resultType: FailureKind;
  /** An error's text, or a bad result's body. */
  content: string;
  error?: string;
}

const anError = (content: string): Sample => ({ resultType: "Error", content });

const firstSamples: Record<FailureKind, Sample> = {
  Error: anError("HttpRequestException: 503: ServiceUnavailable: back soon"),
  BadResult: { resultType: "BadResult", error: "409: Conflict", content: '{"error": {"code": "LOCKED"}}' },
};

const examples: Record<string, Sample> = {
  "The partner is down": firstSamples.Error,
  "The call timed out": anError("TimeoutException: no answer within 30 s"),
  "The connection is refused": anError("HttpRequestException: connection refused"),
  "The error asks for a wait": anError("FlowException: {{retryAfter:600}} the quota is used up"),
  "The partner refuses the record": firstSamples.BadResult,
};

interface TesterProps {
  groups: Group[];
  /** The groups cannot be sent as they are. */
  unfinished?: boolean;
  /** The kind of failure to start with. */
  kind?: FailureKind;
}

/** Shows what groups do with a failure that repeats, as they and the failure are edited. */
export function Tester({ groups, unfinished = false, kind: firstKind = "Error" }: TesterProps) {
  const [kind, setKind] = useState(firstKind);
  const [samples, setSamples] = useState(firstSamples);
  const sample = samples[kind];
  const put = (changed: Sample): void => {
    setKind(changed.resultType);
    setSamples({ ...samples, [changed.resultType]: changed });
  };
  const wanted = unfinished ? "" : testText({ groups, attemptsToSimulate, ...sample });
  const asked = useSettled(wanted);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["policy-test", asked],
    queryFn: () => runTest(asked),
    enabled: asked !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const text = (key: "content" | "error", label: string, rows: number) => (
    <Field label={label}>
      {(control) => (
        <textarea
          {...control}
          className="input mono"
          rows={rows}
          spellCheck={false}
          value={sample[key]}
          onChange={({ target }) => put({ ...sample, [key]: target.value })}
        />
      )}
    </Field>
  );
  return (
    <section className="card stack policy-tester" aria-label="Test">
      <div>
        <h2>Test</h2>
        <p className="field-help">What happens to a record that keeps failing like this. No budget is touched.</p>
      </div>
      <div className="row">
        <Segments label="Kind of failure" choices={kindNames} value={kind} onChange={setKind} />
        <span className="grow" />
        <Menu trigger={<Button look="quiet">Examples…</Button>}>
          {Object.entries(examples).map(([label, example]) => (
            <MenuItem key={label} label={label} onSelect={() => put(example)} />
          ))}
        </Menu>
      </div>
      {kind === "BadResult" && text("error", "Status and message", 1)}
      {text("content", kind === "Error" ? "Error text" : "Response body", 3)}
      <div className="stack" aria-busy={wanted !== asked || isPlaceholderData}>
        {unfinished && <Notice tone="neutral">The test runs once each number in the form is valid.</Notice>}
        {!unfinished && error && <Notice tone="warn">The test cannot run yet. {explain(error, groups)}</Notice>}
        {!unfinished && !error && data && <Timeline attempts={data.attempts} />}
      </div>
    </section>
  );
}

/** The first problem, with the name of its group and the number of its matcher. */
function explain(error: Error, groups: Group[]): string {
  const [problem] = problemsOf(error);
  const [, index, matcher, field] = /^groups\[(\d+)\]\.(?:matchers\[(\d+)\])?(.*)/.exec(problem?.field ?? "") ?? [];
  if (!problem || !index) return error.message;
  return `In “${groups[Number(index)]?.name}”, ${matcher ? `matcher ${Number(matcher) + 1}` : field}: ${problem.message}.`;
}

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), typingPause);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
