import type { LucideIcon } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";

/** Something that the user can do to the open flow. Keys, menus, buttons and the command palette all go through these. */
export interface Action {
  id: string;
  title: string;
  icon?: LucideIcon;
  /** Such as "Mod+Shift+Z" or "Delete"; Mod is Ctrl, or ⌘ on a Mac. The first is the one shown. */
  keys?: string[];
  /** Its keys also work while the user types in a field. */
  whileTyping?: boolean;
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
  if (action && (action.enabled?.() ?? true)) action.run();
}
