import type { LucideIcon } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import { may, type Permission } from "../ui/permissions";

/** Something that the user can do to the open flow. Keys, menus, buttons and the command palette all go through these. */
export interface Action {
  id: string;
  title: string;
  icon?: LucideIcon;
  /** Such as "Mod+Shift+Z" or "Delete"; Mod is Ctrl, or ⌘ on a Mac. The first is the one shown. */
  keys?: string[];
  /** Its keys also work while the user types in a field. */
  whileTyping?: boolean;
  /** Its keys work only while the canvas, or nothing, has the focus. */
  onCanvas?: boolean;
  /** The browser turns its keys into an event of their own, such as "paste", so they are shown but not bound. */
  browserKeys?: boolean;
  needs?: Permission;
  enabled?: () => boolean;
  run: () => void;
}

export const useOffered = create<{ actions: Action[] }>(() => ({ actions: [] }));

/** Offers actions while a component is mounted. The list must keep its identity between renders. */
export function useActions(offered: Action[]): void {
  useEffect(() => {
    useOffered.setState(({ actions }) => ({ actions: [...actions, ...offered] }));
    return () => useOffered.setState(({ actions }) => ({ actions: actions.filter((action) => !offered.includes(action)) }));
  }, [offered]);
}

export function runAction(id: string): void {
  const action = useOffered.getState().actions.find((offered) => offered.id === id);
  if (action && isEnabled(action)) action.run();
}

export const isEnabled = (action: Action): boolean => may(action.needs) && (action.enabled?.() ?? true);

const isMac = /Mac|iPhone|iPad/.test(globalThis.navigator?.platform ?? "");

const keySigns: Record<string, string> = {
  ...(isMac ? { Mod: "⌘", Shift: "⇧", Alt: "⌥" } : { Mod: "Ctrl" }),
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

const partsOf = (keys: string): string[] => keys.split(/\+(?=.)/);

/** "Mod+K" as this keyboard labels it. */
export function keysText(keys: string): string {
  return partsOf(keys)
    .map((part) => keySigns[part] ?? part)
    .join(isMac ? "" : "+");
}

export function isPressed(keys: string, event: KeyboardEvent): boolean {
  const parts = partsOf(keys);
  const key = parts.at(-1) ?? "";
  // Whether a sign or a digit takes Shift depends on the keyboard's layout.
  const shiftFits = /^[^a-z]$/i.test(key) || parts.includes("Shift") === event.shiftKey;
  return (
    key.toLowerCase() === event.key?.toLowerCase() &&
    shiftFits &&
    parts.includes("Mod") === (event.ctrlKey || event.metaKey) &&
    parts.includes("Alt") === event.altKey
  );
}
