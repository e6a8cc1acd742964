import "./palette.css";
import { PanelLeftClose, PanelLeftOpen, Search } from "lucide-react";
import { type DragEvent, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { IconButton, Tip } from "../../ui/Button";
import { type Action, runAction, useActions } from "../actions";
import { useDraft } from "../draft/store";
import type { NodeType } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { addNode, spotBySelection } from "./adding";
import { ChoiceList } from "./ChoiceList";
import { typeChoices } from "./picks";
import { useGesture, useShown } from "./state";
import { TypeTile } from "./TypeTile";
import { useView } from "./view";

function dragProps(type: NodeType | undefined) {
  return {
    draggable: true,
    onDragStart(event: DragEvent) {
      event.dataTransfer.setData("application/x-pinflow-node", type?.name ?? "");
      event.dataTransfer.effectAllowed = "copy";
      useGesture.setState({ carried: type });
    },
    onDragEnd: () => useGesture.setState({ carried: undefined, spliceInto: undefined }),
  };
}

export function Palette() {
  const types = useNodeTypes();
  const view = useView();
  const element = useRef<HTMLElement>(null);
  const [hasRoom] = useState(() => innerWidth >= 1500 || useDraft.getState().flow.nodes.length === 0);
  const open = useShown((shown) => shown.palette) ?? hasRoom;
  const choices = useMemo(
    () => typeChoices([...types.values()], (type) => addNode(types, view, type, spotBySelection(types, view, type))),
    [types, view],
  );
  const actions = useMemo((): Action[] => {
    const searchPalette = (): void => {
      flushSync(() => useShown.setState({ palette: true }));
      element.current?.querySelector("input")?.focus();
    };
    const toggle = (): void => {
      if (element.current?.contains(document.activeElement)) view.focus();
      useShown.setState(({ palette = hasRoom }) => ({ palette: !palette }));
    };
    return [
      { id: "search-palette", title: "Search the palette", icon: Search, keys: ["/"], onCanvas: true, run: searchPalette },
      { id: "palette", title: "Fold or unfold the palette", icon: PanelLeftClose, keys: ["P"], onCanvas: true, run: toggle },
    ];
  }, [hasRoom, view]);
  useActions(actions);

  return (
    <aside ref={element} className={open ? "palette" : "palette folded"} aria-label="Palette">
      {open ? (
        <ChoiceList
          label="Search nodes"
          choices={choices}
          tool={
            <IconButton
              label="Fold the palette"
              keys="P"
              icon={PanelLeftClose}
              onClick={() => runAction("palette")}
              // The list would take Enter for its own.
              onKeyDown={(event) => event.key === "Enter" && event.stopPropagation()}
            />
          }
          itemProps={({ id, hint }) => ({ ...dragProps(types.get(id)), title: hint })}
          onChoose={(choice) => choice.run()}
        />
      ) : (
        <>
          <IconButton label="Unfold the palette" keys="P" icon={PanelLeftOpen} onClick={() => runAction("palette")} />
          {choices.map(({ id, title, run }) => (
            <Tip key={id} text={title}>
              <button
                type="button"
                className="palette-tile"
                aria-label={`Add ${title}`}
                tabIndex={-1}
                onClick={run}
                {...dragProps(types.get(id))}
              >
                <TypeTile type={types.get(id)} />
              </button>
            </Tip>
          ))}
        </>
      )}
    </aside>
  );
}
