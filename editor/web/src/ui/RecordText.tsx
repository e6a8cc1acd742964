import { format, type ParseError, parseTree } from "jsonc-parser";
import { useMemo } from "react";

const longestIndented = 200_000;
const deepestIndented = 64;

/** Indenting grows with the square of the depth, and parsing recurses. */
function tooDeep(text: string): boolean {
  let depth = 0;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"?|[[\]{}]/g)) {
    if (token === "]" || token === "}") depth = Math.max(depth - 1, 0);
    else if (!token.startsWith('"') && ++depth > deepestIndented) return true;
  }
  return false;
}

/** Indents JSON by changing white space alone, so digits, escapes and key order stay. Other text is left as it is. */
export function indented(text: string): string {
  if (text.length > longestIndented || tooDeep(text)) return text;
  const errors: ParseError[] = [];
  parseTree(text, errors, { disallowComments: true });
  if (errors.length > 0) return text;
  // The library's applyEdits copies the whole text for each edit.
  let [result, copied] = ["", 0];
  for (const { offset, length, content } of format(text, undefined, { insertSpaces: true, tabSize: 2 })) {
    result += text.slice(copied, offset) + content;
    copied = offset + length;
  }
  return result + text.slice(copied);
}

export function RecordText({ label, text }: { label: string; text: string }) {
  const shown = useMemo(() => indented(text), [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section className="record-text mono" aria-label={label} tabIndex={0}>
      {shown || <span className="muted">Empty</span>}
    </section>
  );
}
