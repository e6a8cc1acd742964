import { type KeyboardEvent, use, useRef } from "react";
import { jsonText } from "../api/json";
import { Button } from "../ui/Button";
import { FormContext, type InputProps } from "./context";
import { mayHoldCredential, typedSecret } from "./credentials";
import { type CodeHandle, CodeInput } from "./expression/CodeInput";
import { Result } from "./expression/Result";
import { Labelled } from "./notes";
import { SecretPicker } from "./SecretPicker";
import { defaultOf } from "./schema";
import { useTyping } from "./useTyping";
import { readText, startsAsJson, textOf, typeName } from "./written";

/** Every kind that is typed: text, numbers, conditions, expressions and JSON values. */
export function TextInput(props: InputProps) {
  const { field, path, value, problems, inRow, onChange } = props;
  const { kind, secret } = field;
  const form = use(FormContext);
  const code = useRef<CodeHandle>(null);
  const { text, fault, waiting, type, put, finish } = useTyping({
    value,
    show: () => textOf(kind, value),
    read: (typed) => {
      const refusal = form.refuse?.(path, typed);
      return refusal ? { fault: refusal } : readText(kind, typed);
    },
    waits: (typed) => mayHoldCredential(secret, typed),
    keepAs: secret ? undefined : `${form.id}/${path}`,
    onChange: (changed) => onChange(changed, path),
  });
  const bare = kind === "condition" || kind === "expression";
  const mask = typedSecret.exec(text);
  const computed = !fault && secret !== "value" && (bare ? text.trim() !== "" : text.split(typedSecret).join("").includes("{{"));
  const pick = (reference: string): void => {
    if (secret === "value") put(reference);
    else put(mask ? text.replace(typedSecret, reference) : text + reference);
  };
  const finishOnKey = (event: KeyboardEvent): void => {
    // The keys that save or deploy must find the credential in the config.
    if (event.key === "Enter" || (event.key === "s" && (event.ctrlKey || event.metaKey))) finish();
  };
  return (
    <Labelled {...props} fault={fault} problems={waiting ? [] : problems}>
      {(control) => (
        <>
          <div
            className="input form-text"
            data-invalid={control["aria-invalid"]}
            data-hidden={secret === "value" && text !== "" && !text.includes("{{")}
            onBlurCapture={finish}
            onKeyDownCapture={finishOnKey}
          >
            <CodeInput
              ref={code}
              control={{ ...control, "aria-required": Boolean(field.required) }}
              text={text}
              placeholder={textOf(kind, defaultOf(field)) || (inRow ? "Value" : "")}
              multiline={
                field.widget === "sql" || text.includes("\n") || (kind === "value" && startsAsJson(text) && Boolean(fault))
              }
              scope={{
                bare,
                perRecord: Boolean(field.perRecord),
                sample: form.sample,
                flow: form.flow,
                secrets: Boolean(form.readsSecrets),
              }}
              onChange={type}
            />
            {kind === "value" && !fault && <span className="form-type">{typeName(value)}</span>}
            {mask && (
              <Button look="quiet" onClick={() => code.current?.select(mask.index, mask.index + mask[0].length)}>
                Replace
              </Button>
            )}
            {secret && form.readsSecrets && <SecretPicker onPick={pick} />}
          </div>
          {computed && (
            <Result
              kind={kind}
              source={kind === "value" ? jsonText(readText(kind, text).value) : text}
              perRecord={Boolean(field.perRecord)}
              hasProblem={control["aria-invalid"]}
            />
          )}
        </>
      )}
    </Labelled>
  );
}
