import { type Completion, type CompletionContext, type CompletionResult, insertCompletionText } from "@codemirror/autocomplete";
import { isObject, type Json, jsonText } from "../../api/json";
import { counted } from "../../ui/format";
import { functionNames, type Scope, valueNamed, variablesOf } from "./names";
import { expressionsIn, stepTo } from "./syntax";

const step = /\??\.(\w+)|\[(-?\d+)\]|\[\\?["']([^"'\\]*)\\?["']\]/g;
const pathAndDot = new RegExp(`(?<![\\w.])([a-z]+)((?:${step.source})*)\\??\\.\\w*$`);
const validFor = /^\w*$/;
const mostOptions = 1000;

export async function complete(context: CompletionContext, scope: Scope): Promise<CompletionResult | null> {
  const { pos, state, explicit } = context;
  const span = expressionsIn(state.doc.toString(), scope.bare).find(
    ({ from, to, closed }) => from <= pos && pos <= (closed ? to - 2 : to),
  );
  if (!span) return null;
  const before = state.sliceDoc(span.from, pos);
  const word = context.matchBefore(/\w*/)?.text ?? "";
  const from = pos - word.length;
  const variables = variablesOf(scope);

  // Completion is only a help: if the server is away, it offers what it can.
  const [, name, steps = ""] = pathAndDot.exec(before) ?? [];
  if (name) {
    const root = name in variables ? await valueNamed(name, scope).catch(() => undefined) : undefined;
    return { from, validFor, options: membersOf([...steps.matchAll(step)].reduce(follow, root)) };
  }
  const inText = /["']/.test(before.replace(/"[^"]*"|'[^']*'/g, ""));
  const begins = /^[a-z]/i.test(word) || /\{\{ ?$/.test(before) || explicit;
  if (inText || !begins || state.sliceDoc(Math.max(from - 1, 0), from) === ".") return null;
  const functions = await functionNames().catch(() => []);
  const options: Completion[] = [
    ...Object.entries(variables).map(([label, detail]) => ({ label, detail, boost: label === "payload" ? 2 : 1 })),
    ...["true", "false", "nil"].map((label) => ({ label })),
    ...functions.map((label) => ({ label, detail: "function", apply: `${label}(`, boost: -1 })),
  ];
  return { from, validFor, options };
}

function follow(value: Json | undefined, [, key, index, quoted]: RegExpExecArray): Json | undefined {
  if (index !== undefined) return Array.isArray(value) ? value.at(Number(index)) : undefined;
  return isObject(value) ? value[key ?? quoted ?? ""] : undefined;
}

function membersOf(value: Json | undefined): Completion[] {
  if (Array.isArray(value)) return value.slice(0, 1).map((item) => member("[0]", "[0]", item));
  const entries = isObject(value) ? Object.entries(value).slice(0, mostOptions) : [];
  return entries.map(([key, item]) => member(key, stepTo(key), item));
}

function member(label: string, written: string, value: Json): Completion {
  // A step in brackets takes the place of the dot.
  const apply: Completion["apply"] = (view, _, from, to) =>
    view.dispatch(insertCompletionText(view.state, written, from - 1, to));
  return { label, detail: glimpse(value), apply };
}

function glimpse(value: Json): string {
  if (Array.isArray(value)) return counted(value.length, "item");
  return isObject(value) ? counted(Object.keys(value).length, "field") : jsonText(value).slice(0, 60);
}
