const longestId = 64;

/** An id for a name. `otherwise` stands for a name that has no Latin letter or digit. */
export function slug(name: string, otherwise: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss");
  return (plain.match(/[a-z0-9]+/g) ?? [otherwise]).join("-").slice(0, longestId).replace(/-$/, "");
}
