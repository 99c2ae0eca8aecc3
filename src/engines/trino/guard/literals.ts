import { isDate } from "../../../masks/table.ts";
import { quoteText } from "../tokens.ts";
import { INTEGERS, type TrinoType } from "../types.ts";

const BITS: Readonly<Record<string, bigint>> = { tinyint: 8n, smallint: 16n, integer: 32n, bigint: 64n };
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,12})?)?`;
const TIMESTAMP = new RegExp(String.raw`^(\d{4}-\d\d-\d\d)(?:[ T](${CLOCK}) ?(Z|UTC|[-+](?:0\d|1[0-3]):[0-5]\d)?)?$`);
const TRUTHS: Readonly<Record<string, string>> = { true: "TRUE", 1: "TRUE", false: "FALSE", 0: "FALSE" };

/**
 * A constant that can be compared with that type, and cannot fail. Undefined if the text is no such value. Nothing is
 * rounded or cut, as a CAST would do: `LeedsX` must not become `Leeds`.
 */
export function literalOf(text: string, { base }: Pick<TrinoType, "base">): string | undefined {
  if (INTEGERS.includes(base)) {
    const fits = /^[-+]?\d{1,19}$/.test(text) && BigInt.asIntN(Number(BITS[base]), BigInt(text)) === BigInt(text);
    return fits ? `${base} '${BigInt(text)}'` : undefined;
  }
  const [, day = "", time = "00:00", zone] = TIMESTAMP.exec(text) ?? [];
  const when = (isValid: boolean, sql: string): string | undefined => (isValid ? sql : undefined);
  switch (base) {
    case "varchar":
    case "char":
    case "unknown":
      return quoteText(text);
    case "decimal":
      return when(/^-?\d+(\.\d+)?$/.test(text) && text.replace(/\D/g, "").length <= 38, `decimal '${text}'`);
    case "real":
    case "double":
      return when(/^-?\d+(\.\d+)?(e[-+]?\d{1,3})?$/i.test(text), `${base} '${text}'`);
    case "boolean":
      return Object.hasOwn(TRUTHS, text.toLowerCase()) ? TRUTHS[text.toLowerCase()] : undefined;
    case "date":
      return when(isDate(text), `date '${text}'`);
    case "timestamp":
      return when(isDate(day) && !zone, `timestamp '${day} ${time}'`);
    case "timestamp with time zone":
      return when(isDate(day), `timestamp '${day} ${time}${zone ? ` ${zone.replace("Z", "UTC")}` : ""}'`);
    case "uuid":
      return when(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text), `uuid '${text}'`);
    default:
      return undefined;
  }
}

/** Whether `literalOf` can write values of that type at all. */
export function canBeLiteral(type: TrinoType): boolean {
  return ["1", "2024-01-01", "00000000-0000-0000-0000-000000000000"].some((text) => literalOf(text, type));
}
