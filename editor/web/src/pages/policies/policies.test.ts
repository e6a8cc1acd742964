import { expect, test } from "vitest";
import { jsonText, parseJson } from "../../api/json";
import { readGroups } from "./group/read";
import { span } from "./words";

test.each([
  [0, "0 s"],
  [250, "250 ms"],
  [1500, "1.5 s"],
  [60_000, "1 min"],
  [930_000, "15 min 30 s"],
  [5_400_000, "1 h 30 min"],
  [30 * 86_400_000, "30 d"],
])("%d ms reads as %s", (milliseconds, words) => expect(span(milliseconds)).toBe(words));

test("a file's groups are read in any letter case, with their digits", () => {
  const written = `[{"Name": "a", "notes": null, "AppliesTo": ["badresult"],
    "matchers": [{"type": "JSONPATH", "path": "$.id", "op": "neq", "value": 9007199254740993}],
    "budget": {"maxAttemptsPerError": 2, "MaxAttemptsTotal": null, "delayStrategy": {"type": "Fixed", "delayMs": 6e4}}}]`;
  expect(jsonText(readGroups(parseJson(written)))).toBe(
    '[{"name":"a","appliesTo":["BadResult"],"matchers":[{"type":"jsonPath","path":"$.id","op":"Neq","value":9007199254740993}],' +
      '"budget":{"maxAttemptsPerError":2,"maxAttemptsTotal":null,"delayStrategy":{"type":"fixed","delayMs":60000}}}]',
  );
});

test.each(['{"name": "a"}', "[1]", '[{"nmae": "a"}]', '[{"priority": "1"}]', '[{"matchers": [{"type": "status"}]}]'])(
  "%s is left to be edited as JSON",
  (written) => expect(readGroups(parseJson(written))).toBeUndefined(),
);
