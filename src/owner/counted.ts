const FORMAT = new Intl.NumberFormat("en-US");

export function figure(count: number): string {
  return FORMAT.format(count);
}

/** `1 row`, `1,200 rows`. */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
