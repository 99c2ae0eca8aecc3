const MOST_NAMED = 5;

/** For a sentence to the owner: "a, b, c, d, e and 3 more". */
export function firstFew(names: readonly unknown[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
