import { type ComponentType, type Ref, useEffect, useImperativeHandle, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { ControlProps } from "../../ui/Field";
import type { Scope } from "./names";

export interface CodeHandle {
  /** Takes the focus, with a part of the text selected. */
  select: (from: number, to: number) => void;
}

export interface CodeProps {
  ref: Ref<CodeHandle>;
  control: ControlProps & { "aria-required": boolean };
  text: string;
  placeholder: string;
  /** Enter starts a new line. Shift+Enter always does. */
  multiline: boolean;
  scope: Scope;
  onChange: (text: string) => void;
}

let loaded: ComponentType<CodeProps> | undefined;

/** A plain input until CodeMirror has arrived, which takes over its focus and selection: no key is lost to loading. */
export function CodeInput({ ref, ...props }: CodeProps) {
  const [Editor, setEditor] = useState(() => loaded);
  const plain = useRef<HTMLTextAreaElement>(null);
  const editor = useRef<CodeHandle>(null);
  useImperativeHandle(ref, () => ({
    select(from, to) {
      editor.current?.select(from, to);
      plain.current?.focus();
      plain.current?.setSelectionRange(from, to);
    },
  }));
  useEffect(() => {
    if (Editor) return;
    const takeOver = ({ CodeEditor }: typeof import("./CodeEditor")): void => {
      loaded = CodeEditor;
      const focused = plain.current === document.activeElement ? plain.current : null;
      flushSync(() => setEditor(() => CodeEditor));
      if (focused) editor.current?.select(focused.selectionStart, focused.selectionEnd);
    };
    // If it cannot be loaded, the plain input stays.
    import("./CodeEditor").then(takeOver, () => {});
  }, [Editor]);
  if (Editor) return <Editor {...props} ref={editor} />;
  return (
    <textarea
      {...props.control}
      ref={plain}
      className="code-plain mono"
      rows={1}
      spellCheck={false}
      placeholder={props.placeholder}
      value={props.text}
      onChange={(event) => props.onChange(event.target.value)}
      onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !props.multiline && event.preventDefault()}
    />
  );
}
