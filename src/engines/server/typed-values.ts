import { integerText } from "../../sql/integer-text.ts";

// What a person typed, as a server spells that value. Text that is no such value stays as it is.

export function timeText(typed: string): string {
  return typed.replace(/(?:\.0+|(\.\d*[1-9])0+)$/, "$1");
}

export function timestampText(typed: string): string {
  return timeText(typed.replace(/^(\d{4}-\d\d-\d\d)$/, "$1 00:00:00").replace(/(?<=\d)T(?=\d)/, " "));
}

/** With as many digits after the point as the column has. */
export function decimalText(typed: string, scale: number): string {
  const [, sign, whole, fraction = ""] = /^([-+]?)(\d*)(?:\.(\d*))?$/.exec(typed.trim()) ?? [];
  if (!(whole || fraction) || /[1-9]/.test(fraction.slice(scale))) return typed;
  const number = integerText(`0${whole}`) + (scale > 0 ? `.${fraction.padEnd(scale, "0").slice(0, scale)}` : "");
  return sign === "-" && /[1-9]/.test(number) ? `-${number}` : number;
}
