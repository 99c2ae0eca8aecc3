import { scrubPasses, UNICODE } from "../../../masks/scrub.ts";
import { rewritten, unlessLongerThan } from "./text-sql.ts";

/** In bytes. A pattern keeps some hundred bytes for each character of a match, outside the query's memory limit. */
export const LONGEST_SCRUBBED = 250_000;

const PASSES = scrubPasses(UNICODE);

export function scrubSql(text: string): string {
  return PASSES.reduce(
    (rest, { pattern, continuation, placeholder }) =>
      rewritten(rest, continuation ? `${pattern}(?>${continuation})*` : pattern, placeholder),
    `replace(${unlessLongerThan(LONGEST_SCRUBBED, text)}, chr(0), chr(65533))`,
  );
}
