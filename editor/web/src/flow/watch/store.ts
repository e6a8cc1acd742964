import { create } from "zustand";
import type { Schemas } from "../../api/client";

/** The open flow's live status. It stays outside the canvas's nodes, so a counter redraws only itself. */
export const useLive = create<{ status?: Schemas["Status"]; connected: boolean }>(() => ({ connected: false }));
