import "./choices.css";
import { Command } from "cmdk";
import { Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { count } from "../../ui/format";
import { type Choice, search } from "./choices";

const maxShown = 100;

interface ChoiceListProps {
  label: string;
  choices: Choice[];
  /** Stands beside the search field. */
  tool?: ReactNode;
  itemProps?: (choice: Choice) => Pick<ComponentProps<"div">, "draggable" | "onDragStart" | "onDragEnd" | "title">;
  onChoose: (choice: Choice) => void;
}

/** Choices by group, or by rank while the user searches. */
export function ChoiceList({ label, choices, tool, itemProps, onChoose }: ChoiceListProps) {
  const [text, setText] = useState("");
  const found = search(choices, text);
  const shown = found.slice(0, maxShown);
  const groupOf = (choice: Choice) => (text ? undefined : choice.group);
  const choose = (choice: Choice): void => {
    setText("");
    onChoose(choice);
  };
  return (
    <Command className="choices" label={label} shouldFilter={false} vimBindings={false} loop>
      <div className="choices-head">
        <Search />
        <Command.Input placeholder={label} value={text} onValueChange={setText} />
        {tool}
      </div>
      <Command.List label={label} hidden={shown.length === 0}>
        {[...new Set(shown.map(groupOf))].map((group) => (
          <Command.Group key={group ?? ""} heading={group} value={group ?? "found"}>
            {shown
              .filter((choice) => groupOf(choice) === group)
              .map((choice) => (
                <Command.Item
                  key={choice.id}
                  value={choice.id}
                  className="menu-item"
                  onSelect={() => choose(choice)}
                  {...itemProps?.(choice)}
                >
                  {choice.icon}
                  <span className="choice-title clip">{choice.title}</span>
                  <span className="choice-hint grow clip">{choice.hint}</span>
                  {choice.keys && <kbd>{choice.keys}</kbd>}
                </Command.Item>
              ))}
          </Command.Group>
        ))}
      </Command.List>
      {shown.length === 0 && <p className="choices-note">Nothing matches.</p>}
      {found.length > maxShown && <p className="choices-note">Type to search {count(found.length - maxShown)} more.</p>}
    </Command>
  );
}
