import { useEffect } from "react";
import { may } from "../../ui/permissions";

/** Takes a file that is dropped anywhere on the page, which the browser would otherwise open in its place. */
export function useFileDrop(onFile: (file: File) => void): void {
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const [file] = event.dataTransfer.files;
      if (event.type === "drop" && file && may("subscriptions.edit")) onFile(file);
    };
    addEventListener("dragover", onDrag, { signal: listening.signal });
    addEventListener("drop", onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, [onFile]);
}
