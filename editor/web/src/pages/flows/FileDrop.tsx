import { useEffect, useState } from "react";

/** Takes a file that is dropped anywhere on the window. */
export function FileDrop({ hint, onFile }: { hint: string; onFile: (file: File) => void }) {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      const file = event.dataTransfer.files[0];
      if (event.type === "drop" && file) onFile(file);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, [onFile]);
  return over && <div className="drop-hint">{hint}</div>;
}
