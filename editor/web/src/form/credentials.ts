import type { FieldSchema } from "./schema";

/** The reference that the server leaves in place of a typed credential. */
export const typedSecret = /\{\{\s*secrets\.typed_\w+\s*\}\}/;

// The server decides what a credential is. The browser must do without it, so these err on the wide side.
const credentialName =
  /token|secret|pass|pwd|cred|auth|cookie|signature|hmac|jwt|assertion|session|(api|access)key|(key|sig|appid|^code)$/i;
const userOrPassword = /@|\/\/[^/?#[]*:\d*[^\d/?#]/;

export const mayNameCredential = (name: string): boolean => credentialName.test(name.replace(/[^a-z]/gi, ""));

/** Each save makes a secret of a typed credential, so half of one must not be saved. */
export function mayHoldCredential(secret: FieldSchema["secret"], text: string): boolean {
  if (secret !== "url") return secret !== undefined;
  const parameters = [...text.matchAll(/[?&]([^?&=]*)=/g)];
  return userOrPassword.test(text) || parameters.some(([, name = ""]) => mayNameCredential(name));
}
