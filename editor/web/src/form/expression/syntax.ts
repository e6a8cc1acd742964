export interface Span {
  from: number;
  to: number;
  /** It has its closing braces. */
  closed: boolean;
}

// Texts and objects inside an expression may hold braces of their own.
const braced = /\{\{(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\{[^{}]*\}|.)*?(\}\}|$)/gs;

/** Where a text's expressions are, with their braces. In a bare field, text without braces is one expression. */
export function expressionsIn(text: string, bare: boolean): Span[] {
  if (bare && !text.includes("{{")) return [{ from: 0, to: text.length, closed: false }];
  return [...text.matchAll(braced)].map(({ index, 0: all, 1: end }) => ({
    from: index,
    to: index + all.length,
    closed: end !== "",
  }));
}

/** How a path goes on to a key: `.total` or `['x-request-id']`. Single quotes need no escape inside JSON. */
export const stepTo = (key: string): string => (/^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `['${key.replace(/['\\]/g, "\\$&")}']`);
