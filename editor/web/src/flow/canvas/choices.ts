import type { ReactNode } from "react";

/** One line of a searchable list. */
export interface Choice {
  id: string;
  title: string;
  group?: string;
  /** Shown beside the title, and searched after it. */
  hint?: string;
  /** A further name that it is found by. */
  alias?: string;
  icon?: ReactNode;
  keys?: string;
  run: () => void;
}

const plain = (text: string): string => text.toLowerCase().replace(/[\s_-]+/g, " ");

function rank({ title, alias = "", hint = "", group = "" }: Choice, query: string): number {
  const names = [plain(title), plain(alias)];
  const has = (text: string) => query.split(" ").every((word) => text.includes(word));
  const tests = [
    names.includes(query),
    names.some((name) => name.startsWith(query)),
    has(names.join(" ")),
    has(plain(`${title} ${alias} ${hint} ${group}`)),
  ];
  return tests.indexOf(true);
}

/** The choices that hold every word, best first: a whole name, a name's start, anywhere in a name, in the hint. */
export function search(choices: Choice[], text: string): Choice[] {
  const query = plain(text).trim();
  if (!query) return choices;
  return choices
    .map((choice) => ({ choice, rank: rank(choice, query) }))
    .filter((found) => found.rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map((found) => found.choice);
}
