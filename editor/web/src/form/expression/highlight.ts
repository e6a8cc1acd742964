import type { Extension, Range } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import { typedSecret } from "../credentials";
import { expressionsIn } from "./syntax";

class Mask extends WidgetType {
  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), {
      className: "code-mask",
      textContent: "••••••••",
      title: "Kept as a secret",
    });
  }

  ignoreEvent(): boolean {
    return false;
  }
}

const mask = Decoration.replace({ widget: new Mask() });
const mark = (name: string): Decoration => Decoration.mark({ class: `code-${name}` });
const token = /("[^"]*"|'[^']*')|(?<![\w.])(?:(\d[\d.]*|true|false|nil)|payload|meta|id|error|state|globals|partner|secrets)\b/g;

function masksIn(text: string): DecorationSet {
  const found = [...text.matchAll(new RegExp(typedSecret, "g"))];
  return Decoration.set(found.map(({ index, 0: all }) => mask.range(index, index + all.length)));
}

function marksIn(text: string, bare: boolean): DecorationSet {
  const marks: Range<Decoration>[] = [];
  for (const { from, to } of expressionsIn(text, bare)) {
    const source = text.slice(from, to);
    if (typedSecret.test(source)) continue;
    if (source.startsWith("{{")) marks.push(mark("expression").range(from, to));
    for (const { index, 0: all, 1: quoted, 2: constant } of source.matchAll(token)) {
      marks.push(mark(quoted ? "text" : constant ? "constant" : "name").range(from + index, from + index + all.length));
    }
  }
  return Decoration.set(marks, true);
}

/** Colours expressions, and shows the reference to a typed secret as one sign: a mask. */
export function highlight(bare: boolean): Extension {
  return [
    EditorView.decorations.compute(["doc"], ({ doc }) => marksIn(doc.toString(), bare)),
    EditorView.decorations.compute(["doc"], ({ doc }) => masksIn(doc.toString())),
    EditorView.atomicRanges.of(({ state }) => masksIn(state.doc.toString())),
  ];
}
