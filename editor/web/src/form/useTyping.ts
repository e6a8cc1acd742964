import { useEffect, useEffectEvent, useRef, useState } from "react";
import { type Json, jsonText } from "../api/json";
import type { Reading } from "./written";

const fingerprint = (value: Json | undefined): string => (value === undefined ? "" : jsonText(value));

/**
 * The user's own form of a value, such as "1e3" or a row with no name yet. It gives way only when the value is
 * changed from elsewhere, as by undo or the server. `show` gets the form that it replaces.
 */
export function useOwnForm<T>(value: Json | undefined, show: (before?: T) => T) {
  const incoming = fingerprint(value);
  const [state, setState] = useState(() => ({ own: show(), seen: incoming, sent: incoming }));
  if (incoming !== state.seen) {
    setState({ own: incoming === state.sent ? state.own : show(state.own), seen: incoming, sent: incoming });
  }
  const setOwn = (own: T, meaning: Json | undefined): void => setState(({ seen }) => ({ own, seen, sent: fingerprint(meaning) }));
  return [state.own, setOwn] as const;
}

interface Typing<T> {
  value: Json | undefined;
  show: () => string;
  read: (text: string) => Reading<T>;
  onChange: (value: T) => void;
  /** Text that is passed on only by `finish`, or when the field goes away. */
  waits?: (text: string) => boolean;
  /** The name under which text with a fault outlasts the field, for as long as the tab is open. */
  keepAs?: string;
}

interface Typed {
  text: string;
  waiting?: boolean;
  fault?: string;
}

/** The text of a field that is typed into. Call `finish` on blur and Enter. */
export function useTyping<T extends Json | undefined>({ value, show, read, onChange, waits, keepAs }: Typing<T>) {
  const [typed, setTyped] = useOwnForm<Typed>(value, (before) => {
    if (before?.waiting) return before;
    return (!before && recall(keepAs, value)) || { text: show() };
  });
  const take = (text: string, waiting: boolean): void => {
    const reading = read(text);
    const passes = !waiting && reading.fault === undefined;
    setTyped({ text, waiting, fault: reading.fault }, passes ? reading.value : value);
    if (passes && fingerprint(reading.value) !== fingerprint(value)) onChange(reading.value);
  };
  const finish = (): void => {
    if (typed.waiting) take(typed.text, false);
  };
  const leave = useEffectEvent(finish);
  useEffect(() => () => leave(), []);
  useKept(keepAs, typed.fault ? JSON.stringify({ over: fingerprint(value), text: typed.text, fault: typed.fault }) : undefined);
  return {
    ...typed,
    type: (text: string) => take(text, waits?.(text) ?? false),
    put: (text: string) => take(text, false),
    finish,
  };
}

const storageKey = (name: string): string => `pinflow-unfinished:${name}`;

function recall(name: string | undefined, value: Json | undefined): Typed | undefined {
  const kept: (Typed & { over: string }) | null = JSON.parse((name && sessionStorage.getItem(storageKey(name))) || "null");
  return kept?.over === fingerprint(value) ? kept : undefined;
}

function useKept(name: string | undefined, kept: string | undefined): void {
  const lastName = useRef(name);
  useEffect(() => {
    if (lastName.current) sessionStorage.removeItem(storageKey(lastName.current));
    lastName.current = name;
    try {
      if (name && kept) sessionStorage.setItem(storageKey(name), kept);
    } catch {
      // The storage is full; the text is still in its field.
    }
  }, [name, kept]);
}
