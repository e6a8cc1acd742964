import { create } from "zustand";
import { persist } from "zustand/middleware";

export type ThemeChoice = "system" | "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

interface Theme {
  choice: ThemeChoice;
  /** What shows, whichever way it was chosen. */
  dark: boolean;
}

export const useTheme = create<Theme>()(persist((): Theme => ({ choice: "system", dark: false }), { name: "pinflow-theme" }));

export function chooseTheme(choice: ThemeChoice): void {
  const dark = choice === "system" ? systemIsDark.matches : choice === "dark";
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
  useTheme.setState({ choice, dark });
}

const applyChoice = (): void => chooseTheme(useTheme.getState().choice);
systemIsDark.addEventListener("change", applyChoice);
applyChoice();
