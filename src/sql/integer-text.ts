/** `007` and ` +7` as `7`, which is how every engine writes an integer. Any other text stays as it is. */
export function integerText(typed: string): string {
  const [, sign, digits] = /^([-+]?)(\d+)$/.exec(typed.trim()) ?? [];
  if (digits === undefined) return typed;
  const number = digits.replace(/^0+/, "");
  return number === "" ? "0" : sign === "-" ? `-${number}` : number;
}
