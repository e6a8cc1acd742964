/** The path under which the server is reached, without a final slash: empty, or such as "/pinflow". */
export const basePath = new URL(document.baseURI).pathname.replace(/\/$/, "");

/** Libraries that add style elements must carry this, or the content security policy refuses them. */
export const styleNonce = document.querySelector<HTMLMetaElement>('meta[name="style-nonce"]')?.content ?? "";
