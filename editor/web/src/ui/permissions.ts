import { create } from "zustand";
import type { Schemas } from "../api/client";

export type Permission = NonNullable<Schemas["Session"]["permissions"]>[number];

/** What the signed-in user may do. The server decides; this only keeps the page from offering what it would refuse. */
export const useGranted = create<{ permissions: Permission[] }>(() => ({ permissions: [] }));

/** What needs no permission is allowed. */
export const may = (needs?: Permission): boolean => !needs || useGranted.getState().permissions.includes(needs);

export const useMay = (needs?: Permission): boolean => useGranted(() => may(needs));
