import "./flow.css";
import { ReactFlowProvider } from "@xyflow/react";
import { useEffect, useState } from "react";
import { api, body } from "../api/client";
import { parseJson } from "../api/json";
import { Loading } from "../ui/Page";
import { Canvas } from "./canvas/Canvas";
import { Commands } from "./canvas/Commands";
import { Palette } from "./canvas/Palette";
import { amend } from "./draft/store";
import type { Flow } from "./model";
import { SidePanel } from "./panel/SidePanel";
import { TryPanel } from "./try/TryPanel";
import { Watching } from "./watch/Watching";

export default function FlowPage({ id }: { id: string }) {
  const [loaded, setLoaded] = useState(false);
  useEffect(() => {
    void body(api.GET("/api/flows/{id}", { params: { path: { id } }, parseAs: "text" })).then((text) => {
      amend(() => ({ wires: [], layout: {}, ...(parseJson(text) as object) }) as unknown as Flow);
      setLoaded(true);
    });
  }, [id]);
  if (!loaded) return <Loading />;
  return (
    <ReactFlowProvider>
      <Watching flow={id} />
      <div className="flow-body">
        <Palette />
        <div className="flow-centre">
          <Canvas />
          <TryPanel />
        </div>
        <SidePanel />
      </div>
      <Commands />
    </ReactFlowProvider>
  );
}
