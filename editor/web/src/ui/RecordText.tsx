import { applyEdits, format, type ParseError, parseTree } from "jsonc-parser";
import { useMemo } from "react";

const longestIndented = 200_000;

/** Indents JSON by changing white space alone, so digits, escapes and key order stay. Other text is left as it is. */
export function indented(text: string): string {
  if (text.length > longestIndented) return text;
  const errors: ParseError[] = [];
  parseTree(text, errors, { disallowComments: true });
  return errors.length > 0 ? text : applyEdits(text, format(text, undefined, { insertSpaces: true, tabSize: 2 }));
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
