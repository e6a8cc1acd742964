import type { Schemas } from "../api/client";

export type Role = Schemas["User"]["role"];

export const roles: Role[] = ["Viewer", "Member", "Admin"];

export const aboutRole: Record<Role, string> = {
  Viewer: "Sees flows, their health and their failures. Changes nothing, and sees no payloads.",
  Member: "Also edits, deploys and operates flows, sees payloads, and can use every secret in a flow.",
  Admin: "Also manages users, tokens and the server.",
};
