import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { NodeType } from "../model";

interface Gesture {
  /** The type that is being dragged out of the palette. */
  carried?: NodeType;
  /** The wire into which a drop would splice the node. */
  spliceInto?: string;
}

export const useGesture = create<Gesture>(() => ({}));

/** What the user has shown or hidden. Until then, the sizes of the window and the flow decide. */
export const useShown = create<{ palette?: boolean; minimap?: boolean }>()(persist(() => ({}), { name: "pinflow-canvas" }));
