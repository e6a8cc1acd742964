import { MiniMap, Panel, useReactFlow, useStore } from "@xyflow/react";
import { Command, Map as MapIcon, Maximize, Network, Scan, ZoomIn, ZoomOut } from "lucide-react";
import { memo, useMemo } from "react";
import { Button, IconButton, Tip } from "../../ui/Button";
import { type Action, keysText, runAction, useActions } from "../actions";
import { useDraft } from "../draft/store";
import { useShown } from "./state";

const nodesWorthAMap = 15;
const minimapSize = { width: 168, height: 112 };

function Zoom() {
  const percent = useStore(({ transform }) => Math.round(transform[2] * 100));
  return (
    <Tip text="Zoom to 100%" keys="0">
      <Button look="quiet" className="canvas-zoom number" onClick={() => runAction("zoom-reset")}>
        {percent}%
      </Button>
    </Tip>
  );
}

export const ViewControls = memo(function ViewControls() {
  const { zoomIn, zoomOut, zoomTo } = useReactFlow();
  const large = useDraft(({ flow }) => flow.nodes.length >= nodesWorthAMap);
  const minimap = useShown((shown) => shown.minimap) ?? large;
  const actions = useMemo((): Action[] => {
    const toggle = () => useShown.setState({ minimap: !minimap });
    return [
      { id: "zoom-in", title: "Zoom in", icon: ZoomIn, keys: ["+", "="], onCanvas: true, run: () => zoomIn() },
      { id: "zoom-out", title: "Zoom out", icon: ZoomOut, keys: ["-"], onCanvas: true, run: () => zoomOut() },
      { id: "zoom-reset", title: "Zoom to 100%", icon: Scan, keys: ["0"], onCanvas: true, run: () => zoomTo(1) },
      {
        id: "minimap",
        title: `${minimap ? "Hide" : "Show"} the minimap`,
        icon: MapIcon,
        keys: ["M"],
        onCanvas: true,
        run: toggle,
      },
    ];
  }, [zoomIn, zoomOut, zoomTo, minimap]);
  useActions(actions);
  return (
    <>
      <Panel position="bottom-left" className="canvas-controls">
        <IconButton label="Zoom out" keys="-" icon={ZoomOut} onClick={() => runAction("zoom-out")} />
        <Zoom />
        <IconButton label="Zoom in" keys="+" icon={ZoomIn} onClick={() => runAction("zoom-in")} />
        <IconButton label="Fit the flow" keys="F" icon={Maximize} onClick={() => runAction("fit")} />
        <span className="canvas-divider" />
        <IconButton
          needs="subscriptions.edit"
          label="Tidy the layout"
          keys="L"
          icon={Network}
          onClick={() => runAction("tidy")}
        />
        <IconButton label="Minimap" keys="M" icon={MapIcon} aria-pressed={minimap} onClick={() => runAction("minimap")} />
        <IconButton label="All commands" keys={keysText("Mod+K")} icon={Command} onClick={() => runAction("commands")} />
      </Panel>
      {minimap && <MiniMap pannable zoomable ariaLabel="Minimap" nodeBorderRadius={16} style={minimapSize} />}
    </>
  );
});
