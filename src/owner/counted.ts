const FORMAT = new Intl.NumberFormat("en-US");

export function figure(count: number): string {
  return FORMAT.format(count);
}

/** `1 row`, `1,200 rows`. */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b, c and 290 more`. */
export function someOf(names: readonly string[], most = 8): string {
  if (names.length <= most + 1) return names.join(", ");
  return `${names.slice(0, most).join(", ")} and ${figure(names.length - most)} more`;
}
