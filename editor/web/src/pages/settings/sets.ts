import { api, sendText } from "../../api/client";
import { objectText, type Row, rowsOf } from "./rows";
import type { SetKind } from "./setKinds";

export interface StoredSet {
  etag: string;
  rows: Row[];
}

export const setListKey = ({ collection }: SetKind): string[] => ["set-list", collection];

export async function readSet({ collection }: SetKind, id: string): Promise<StoredSet> {
  const { data = "", response } = await api.GET(`/api/${collection}/{id}`, { params: { path: { id } }, parseAs: "text" });
  return { etag: response.headers.get("ETag") ?? "", rows: rowsOf(data) };
}

/** Replaces the version that has the ETag. Without one it only creates. */
export async function writeSet({ collection }: SetKind, id: string, rows: Row[], etag?: string): Promise<void> {
  const header = etag ? { "If-Match": etag } : { "If-None-Match": "*" as const };
  await api.PUT(`/api/${collection}/{id}`, { params: { path: { id }, header }, ...sendText(`{"values":${objectText(rows)}}`) });
}

export async function deleteSet({ collection }: SetKind, id: string, etag?: string): Promise<void> {
  await api.DELETE(`/api/${collection}/{id}`, { params: { path: { id }, header: { "If-Match": etag } } });
}
