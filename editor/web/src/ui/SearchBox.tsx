import { Search } from "lucide-react";
import { useEffect, useState } from "react";

const pauseMilliseconds = 250;

/** Reports its text once the typing pauses. `onChange` must keep its identity between renders. */
export function SearchBox({ label, value, onChange }: { label: string; value: string; onChange: (text: string) => void }) {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      onChange(typed);
      setTyped(undefined);
    }, pauseMilliseconds);
    return () => clearTimeout(timer);
  }, [typed, onChange]);
  return (
    <div className="search-box">
      <Search />
      <input
        type="search"
        className="input"
        aria-label={label}
        placeholder={label}
        maxLength={1000}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
      />
    </div>
  );
}
