import type { Dialect } from "../../sql/dialect.ts";
import { integerText } from "../../sql/integer-text.ts";
import { decimalText, timestampText, timeText } from "../server/typed-values.ts";

/** What `textOf` in guard/text-sql.ts makes of the value that equals what a person typed. */
export const storedText: Dialect["storedText"] = (typed, { baseType, affinity, type = "", comparedAs = "" }) => {
  if (affinity === "INTEGER") return integerText(typed);
  switch (baseType) {
    case "decimal":
      return decimalText(typed, Number(/,(\d+)\)/.exec(type)?.[1] ?? 0));
    case "char":
      return /_(0900|nopad)_/.test(comparedAs) ? typed : typed.replace(/(?<! ) +$/, "");
    case "datetime":
    case "timestamp":
      return timestampText(typed);
    case "time":
      return timeText(typed);
    case "inet6":
      return typed.toLowerCase();
    case "uuid": {
      const digits = typed.replaceAll("-", "").toLowerCase();
      return /^[0-9a-f]{32}$/.test(digits) ? digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : typed;
    }
    default:
      return typed;
  }
};
