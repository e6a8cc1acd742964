const longestId = 64;

/** The slug of a name, with a number added if one of `others` has it. */
export function freeSlug(name: string, otherwise: string, others: { id: string }[]): string {
  const taken = new Set(others.map(({ id }) => id));
  let id = slug(name, otherwise);
  for (let n = 2; taken.has(id); n++) id = `${slug(name.slice(0, 25), otherwise)}-${n}`;
  return id;
}

/** An id for a name. `otherwise` stands for a name that has no Latin letter or digit. */
export function slug(name: string, otherwise: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss");
  return (plain.match(/[a-z0-9]+/g) ?? [otherwise]).join("-").slice(0, longestId).replace(/-$/, "");
}
