import { autocompletion, closeCompletion, completionKeymap, currentCompletions } from "@codemirror/autocomplete";
import { history, historyKeymap, insertNewlineKeepIndent, standardKeymap } from "@codemirror/commands";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, placeholder, tooltips } from "@codemirror/view";
import { useImperativeHandle, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";
import { styleNonce } from "../../app/page";
import { useMay } from "../../ui/permissions";
import type { CodeProps } from "./CodeInput";
import { complete } from "./complete";
import { highlight } from "./highlight";

const settings = new Compartment();

/** Escape is used up only by a list that shows, and not by one that is still being looked for. */
function closeList(view: EditorView): boolean {
  const shown = currentCompletions(view.state).length > 0;
  return closeCompletion(view) && shown;
}

const completionKeys = completionKeymap.map((binding) => (binding.key === "Escape" ? { ...binding, run: closeList } : binding));

/** Left to itself, Chromium carries the replaced text's colour over in a style attribute, which the page's policy forbids. */
function typeOverSelection(event: InputEvent, view: EditorView): boolean {
  const selection = getSelection();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
  if (event.inputType !== "insertText" || !event.data || !range || range.collapsed) return false;
  const from = view.posAtDOM(range.startContainer, range.startOffset);
  const to = view.posAtDOM(range.endContainer, range.endOffset);
  const insert = view.state.toText(event.data);
  view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length }, userEvent: "input.type" });
  return true;
}

function extensions(props: () => CodeProps): Extension {
  const enter = (view: EditorView): boolean => !props().multiline || insertNewlineKeepIndent(view);
  return [
    EditorView.cspNonce.of(styleNonce),
    EditorView.lineWrapping,
    history(),
    tooltips({ position: "fixed" }),
    autocompletion({ override: [(context) => complete(context, props().scope)], icons: false, defaultKeymap: false }),
    keymap.of(completionKeys),
    EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
    keymap.of([{ key: "Enter", run: enter, shift: insertNewlineKeepIndent }, ...standardKeymap, ...historyKeymap]),
    EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      const fromOutside = transactions.some((transaction) => transaction.annotation(Transaction.remote));
      // Rendering at once keeps an older text from coming back over the next key.
      if (docChanged && !fromOutside) flushSync(() => props().onChange(state.doc.toString()));
    }),
    settings.of([]),
  ];
}

export function CodeEditor(props: CodeProps) {
  const { ref, control, text, placeholder: hint, scope } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  useLayoutEffect(() => {
    latest.current = props;
  });

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: host.current ?? undefined,
      doc: latest.current.text,
      extensions: extensions(() => latest.current),
    });
    view.current = editor;
    // A label reaches only the browser's own controls.
    const label = document.getElementById(latest.current.control["aria-labelledby"]);
    const focus = (): void => editor.focus();
    label?.addEventListener("click", focus);
    return () => {
      label?.removeEventListener("click", focus);
      editor.destroy();
    };
  }, []);

  // A disabled fieldset reaches only the browser's own controls.
  const editable = useMay("subscriptions.edit");
  const attributes = JSON.stringify({ ...control, tabindex: 0 }, (key, value) => (key ? String(value) : value));
  useLayoutEffect(() => {
    const changing = [
      EditorView.contentAttributes.of(JSON.parse(attributes)),
      EditorView.editable.of(editable),
      EditorState.readOnly.of(!editable),
      hint ? placeholder(hint) : [],
      highlight(scope.bare),
    ];
    view.current?.dispatch({ effects: settings.reconfigure(changing) });
  }, [attributes, editable, hint, scope.bare]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === text) return;
    const insert = editor.state.toText(text);
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert },
      selection: { anchor: insert.length },
      annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
    });
  }, [text]);

  useImperativeHandle(ref, () => ({
    select(anchor, head) {
      view.current?.dispatch({ selection: { anchor, head } });
      view.current?.focus();
    },
  }));
  return <div ref={host} className="code-editor mono" />;
}
