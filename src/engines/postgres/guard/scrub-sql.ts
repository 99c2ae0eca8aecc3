import { type ScrubPass, scrubPasses } from "../../../masks/scrub.ts";
import { quoteText } from "../names.ts";
import { alphabetOf } from "./alphabets.ts";

const passesByEncoding = new Map<string, readonly ScrubPass[]>();

/** `text` is in the C collation. No pattern captures, so the server runs each as an automaton. */
export function scrubSql(text: string, encoding: string): string {
  const passes = passesByEncoding.get(encoding) ?? scrubPasses(alphabetOf(encoding));
  passesByEncoding.set(encoding, passes);
  return passes.reduce((rest, { placeholder, pattern, continuation }) => {
    const whole = continuation ? `${pattern}(?:${continuation})*` : pattern;
    return `pg_catalog.regexp_replace(${rest}, ${quoteText(whole)}::text, '${placeholder}'::text, 'g'::text)`;
  }, text);
}
