import { type KeyboardEvent, useEffect, useRef } from "react";
import { Notice } from "../../ui/Notice";
import { RecordText } from "../../ui/RecordText";
import { describe } from "./describe";
import { type Step, showStep, useTried } from "./store";

/** The steps of a try, beside the record of the chosen one. */
export function Steps({ steps, nameOf }: { steps: Step[]; nameOf: (node: string) => string }) {
  const shown = useTried((tried) => tried.shown);
  const list = useRef<HTMLDivElement>(null);
  const step = steps[shown];
  useEffect(() => {
    if (step) list.current?.children[shown]?.scrollIntoView({ block: "nearest" });
  }, [shown, step]);
  const onKeyDown = (event: KeyboardEvent) => {
    const next = { ArrowDown: shown + 1, ArrowUp: shown - 1, Home: 0, End: steps.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    const row = list.current?.children[next];
    if (row instanceof HTMLElement) row.focus();
  };
  return (
    <>
      <div ref={list} className="try-steps" role="listbox" aria-label="Steps" onKeyDown={onKeyDown}>
        {steps.map((listed, index) => {
          const { icon: Icon, tone, text } = describe(listed);
          return (
            <div
              // biome-ignore lint/suspicious/noArrayIndexKey: a step is its place in the order
              key={index}
              role="option"
              className={`try-step tone-${tone}`}
              aria-selected={index === shown}
              tabIndex={index === shown ? 0 : -1}
              onFocus={() => showStep(index)}
            >
              <Icon />
              <span className="try-step-node clip">{nameOf(listed.node)}</span> <span className="grow clip muted">{text}</span>
            </div>
          );
        })}
      </div>
      {step && <StepDetail step={step} name={nameOf(step.node)} />}
    </>
  );
}

function StepDetail({ step, name }: { step: Step; name: string }) {
  const { kind, record, error } = step;
  const part = (label: string, text: string) => (
    <div className="field">
      <span className="field-help">{label}</span>
      <RecordText label={label} text={text} />
    </div>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section className="try-detail" aria-label="Chosen step" tabIndex={0}>
      <p>
        <strong>{name}</strong> <span className="muted">{kind === "failed" ? "Fails" : describe(step).text}</span>
      </p>
      {error && (
        <p className="notice tone-bad">
          {error.type}: {error.message}
        </p>
      )}
      {kind === "deadLetter" && step.text && <p className="muted">{step.text}</p>}
      {record?.truncated && <Notice tone="warn">Only the first 64 KiB are shown.</Notice>}
      {record && part(kind === "called" || kind === "replied" ? "Body" : "Record payload", record.payload)}
      {record?.meta && part("Record meta", record.meta)}
      {kind === "replied" && step.text && part("Headers", step.text)}
    </section>
  );
}
