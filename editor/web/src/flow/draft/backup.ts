import { basePath } from "../../app/page";

/** Edits that the server does not have yet, as the browser keeps them. It holds no credential. */
export interface Backup {
  text: string;
  /** The version that the edits started from. */
  tag: string;
  /** Files that were sent and got no answer, so the server may have one of them. */
  unanswered: string[];
  lacksCredentials: boolean;
}

const prefix = (id: string): string => `pinflow-draft:${basePath}/${id}:`;

/** Each visit has a key of its own, so that tabs do not overwrite each other's edits. Later keys sort last. */
export const newBackupKey = (id: string): string => `${prefix(id)}${Date.now()}-${Math.random()}`;

/** Without a backup, it removes the one that is there. It gives false if the browser's storage is full or switched off. */
export function keepBackup(key: string, backup?: Backup): boolean {
  try {
    if (backup) localStorage.setItem(key, JSON.stringify(backup));
    else localStorage.removeItem(key);
    return true;
  } catch {
    return false;
  }
}

/** Takes a flow's newest backup out of the storage. Older ones wait for the next visit. */
export function takeBackup(id: string): Backup | undefined {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix(id)));
    const newest = keys.sort().at(-1);
    if (!newest) return undefined;
    const text = localStorage.getItem(newest);
    localStorage.removeItem(newest);
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}
