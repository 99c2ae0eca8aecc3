import type { Dialect, KeyEnd, TypedColumn } from "../../sql/dialect.ts";
import { integerText } from "../../sql/integer-text.ts";
import { decimalText, timestampText, timeText } from "../server/typed-values.ts";
import { textOf } from "./guard/text-sql.ts";
import { quoteName } from "./tokens.ts";
import { declaredType } from "./types.ts";

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

/** What `textOf` makes of the value that equals what a person typed. */
export const storedText: Dialect["storedText"] = (typed, { baseType, affinity, type = "" }) => {
  if (affinity === "INTEGER") return integerText(typed);
  switch (baseType) {
    case "decimal":
      return decimalText(typed, declaredType(type).sizes[1] ?? 0);
    case "real":
    case "double":
      return NUMBER.test(typed.trim()) ? floatText(Number(typed)) : typed;
    case "char":
      return typed.replace(/(?<! ) +$/, "");
    case "time":
      return timeText(typed);
    case "timestamp":
      return timestampText(typed);
    case "timestamp with time zone":
      return instantText(typed);
    case "boolean":
    case "ipaddress":
      return typed.toLowerCase();
    case "uuid": {
      const digits = typed.replaceAll(/^\{|\}$|-/g, "").toLowerCase();
      return /^[0-9a-f]{32}$/.test(digits) ? digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : typed;
    }
    default:
      return typed;
  }
};

/** The text that the pseudonym is made of. Bytes that are not ASCII text are in hex. */
export function revealedSql({ name, affinity, type = "" }: KeyEnd & TypedColumn): string {
  const column = quoteName(name);
  if (affinity !== "BLOB") return textOf(column, declaredType(type)) ?? `CAST(${column} AS varchar)`;
  const hex = `to_hex(${column})`;
  return `IF(regexp_like(${hex}, '^(?:[2-7].)*+$'), from_utf8(${column}), '0x' || ${hex})`;
}

/** In UTC, which is also the zone of a time that has none. Of other zones, only an offset is read. */
function instantText(typed: string): string {
  const [, day, time = "00:00:00", fraction = "", hours = "+00", minutes = "00"] =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d)(\.\d{1,12})?)? ?(?:Z|UTC|([-+]\d\d)(?::?(\d\d))?)?$/.exec(typed) ?? [];
  const instant = day && new Date(`${day}T${time}${hours}:${minutes}`).toJSON();
  // JavaScript takes February 30 for a day in March.
  if (!instant || !new Date(day).toJSON()?.startsWith(day)) return typed;
  return `${timestampText(instant.slice(0, 19) + fraction)}+00`;
}

function floatText(number: number): string {
  const isPlain = number === 0 || (Math.abs(number) >= 1e-4 && Math.abs(number) < 1e15);
  return isPlain ? String(number) : number.toExponential().replace(/e-(?=\d$)/, "e-0");
}
