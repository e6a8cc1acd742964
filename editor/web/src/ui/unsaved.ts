import { useEffect } from "react";
import { confirm } from "./confirm";

export const mayDiscard = (): Promise<boolean> =>
  confirm({ title: "Discard your changes?", text: "What you changed here has not been saved.", action: "Discard" });

/** Asks before the tab is closed or a link is followed. */
export function useWarningOnLeave(warns: boolean): void {
  useEffect(() => {
    if (!warns) return;
    const watching = new AbortController();
    const options = { capture: true, signal: watching.signal };
    const askFirst = async (event: MouseEvent): Promise<void> => {
      const link = event.target instanceof Element && event.target.closest<HTMLElement>("a[href]:not([target], [download])");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      event.stopPropagation();
      if (!(await mayDiscard())) return;
      watching.abort();
      link.click();
    };
    addEventListener("beforeunload", (event) => event.preventDefault(), options);
    addEventListener("click", askFirst, options);
    return () => watching.abort();
  }, [warns]);
}
