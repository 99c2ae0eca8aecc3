import { isWord, type Token } from "../../../sql/tokens.ts";
import { Edits } from "../../outlined/edit-tokens.ts";
import { nameOf, tokenize } from "../tokens.ts";

// Look-ups come from one statement, and go into the next. Both must take the same moment for now, or at midnight
// `day = current_date` would find nothing.

/** The type of each clock, with # for its precision. */
const CLOCKS: Readonly<Record<string, string>> = {
  current_date: "date",
  current_time: "time(#) with time zone",
  current_timestamp: "timestamp(#) with time zone",
  localtime: "time(#)",
  localtimestamp: "timestamp(#)",
};

export const CLOCK_SELECT = "SELECT to_unixtime(now())";

export function readsClock(tokens: readonly Token[]): boolean {
  return tokens.some((_, at) => clockAt(tokens, at));
}

/** `seconds` is what `CLOCK_SELECT` gave. */
export function withFixedClock(tokens: readonly Token[], seconds: number): Token[] {
  const edits = new Edits(tokens, tokenize);
  for (const start of tokens.keys()) {
    const clock = clockAt(tokens, start);
    if (!clock) continue;
    edits.drop({ start, end: clock.end });
    edits.add(start, `CAST(from_unixtime(${seconds}e0) AS ${clock.type})`);
  }
  return edits.tokens;
}

function clockAt(tokens: readonly Token[], at: number): { type: string; end: number } | undefined {
  const [token, opening, inside, closing] = tokens.slice(at, at + 4);
  if (nameOf(token) === "now" && opening?.text === "(" && inside?.text === ")")
    return { type: "timestamp(3) with time zone", end: at + 3 };
  if (!isWord(token, ...Object.keys(CLOCKS))) return undefined;
  const hasPrecision = opening?.text === "(" && inside?.kind === "number" && closing?.text === ")";
  const type = (CLOCKS[nameOf(token) as string] as string).replace("#", hasPrecision ? inside.text : "3");
  return { type, end: at + (hasPrecision ? 4 : 1) };
}
