import { withHiddenValuesChanged } from "./json-keys.ts";
import type { PathTree } from "./json-paths.ts";
import { type Placeholder, scrubbed, withScrubbedPartsChanged } from "./scrub.ts";

// For `prove`: other texts for the masks that show most of a value.

/** Gives other letters and digits in the same places. */
type Mix = (text: string) => string;

const EXAMPLES: Readonly<Record<Placeholder, string>> = {
  "[email]": "someone@example.org",
  "[url]": "https://example.org/page",
  "[ip]": "192.0.2.10",
  "[number]": "555-010-0199",
};

/** No two texts get the same result, so what is unique stays so, and what joins still does. */
export function withCaseSwapped(text: string): string {
  return text.replace(/[A-Za-z]/g, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()));
}

/** With other addresses and numbers of the same shape. Only digits change in an IP address, which must stay hex. */
export function withOtherAddresses(text: string, mix: Mix): string {
  return withScrubbedPartsChanged(text, (part, kind) =>
    part.replace(kind === "[ip]" ? /\d+/g : /^www\.|[\p{L}\d]+/giu, (run) => (run.endsWith(".") ? run : mix(run))),
  );
}

/** With addresses and numbers of another shape and length. */
export function withMadeUpAddresses(text: string, mix: Mix): string {
  return scrubbed(text).replace(/\[(?:email|url|ip|number)\]/g, (kind) => mix(EXAMPLES[kind as Placeholder]));
}

/** With other values under the keys that are not shown. Undefined unless it is a JSON object. */
export function withOtherHiddenValues(text: string, shown: PathTree, mix: Mix): string | undefined {
  const other = (token: string, isKey?: string): string => {
    if (isKey) return token;
    if (token.startsWith('"')) return JSON.stringify(mix(JSON.parse(token)));
    if (/^[tf]/.test(token)) return String(token === "false");
    return token.replace(/[1-9]\d*|0/, (digits) => mix(digits).replace(/^0/, digits.startsWith("1") ? "2" : "1"));
  };
  return withHiddenValuesChanged(text, shown, (json) => json.replace(/"[^"]*"(\s*:)?|true|false|\d[-+.\deE]*/g, other));
}
