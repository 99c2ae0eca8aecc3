import * as z from "zod";
import { unavailable } from "../../../guard/refusals.ts";
import type { TrinoType } from "../types.ts";

/** Parsed JSON, in which an integer that a double would round is text. */
export type Value = string | number | boolean | null | readonly Value[] | { readonly [key: string]: Value };

export interface Field {
  readonly name: string;
  readonly type: TrinoType;
}

/** The length of a `varchar` without a limit. */
const UNBOUNDED = 2 ** 31 - 1;

const signature: z.ZodType<TrinoType> = z.lazy(() =>
  z.object({ rawType: z.string(), arguments: z.array(argument) }).transform(({ rawType, arguments: all }) => ({
    base: rawType.toLowerCase(),
    sizes: all.filter((each) => typeof each === "number").filter((size) => size !== UNBOUNDED),
    parts: all.filter((each) => typeof each === "object"),
  })),
);

const rowField = z
  .object({ fieldName: z.object({ name: z.string() }).nullish(), typeSignature: signature })
  .transform(({ fieldName, typeSignature: type }) => (fieldName ? { name: fieldName.name, type } : { type }));

const argument = z
  .object({ value: z.union([z.number(), z.string(), rowField, signature.transform((type) => ({ type }))]) })
  .transform(({ value }) => value);

const field = z
  .object({ name: z.string(), typeSignature: signature })
  .transform(({ name, typeSignature }): Field => ({ name, type: typeSignature }));

/** `id` and `stats` are required, or any JSON object from a proxy would pass for the end of a result. */
const page = z.object({
  id: z.string(),
  nextUri: z.string().refine(URL.canParse).nullish(),
  columns: z.array(field).nullish(),
  data: z.custom<Value[][]>((rows) => Array.isArray(rows) && rows.every(Array.isArray)).nullish(),
  stats: z.object({ state: z.string(), physicalInputBytes: z.coerce.number() }),
  error: z.object({ message: z.string().nullish(), errorName: z.string(), errorType: z.string() }).nullish(),
});

/** The protocol's `QueryResults`. */
export type Page = z.infer<typeof page>;

export function readPage(json: string, origin: string): Page {
  try {
    return page.parse(JSON.parse(withLongIntegersQuoted(json)));
  } catch {
    // The parser's message would quote the rows.
    throw unavailable(`${origin} sent a reply that is cut short, or is not in Trino's protocol.`);
  }
}

function withLongIntegersQuoted(json: string): string {
  if (!/[[,:\s]-?\d{16}/.test(json)) return json;
  const pieces: string[] = [];
  let copied = 0;
  let isInString = false;
  // A pattern for a whole string would overflow the stack on one with millions of escapes.
  for (const { 0: token, index } of json.matchAll(/\\.|"|(?<=[[,:\s])-?\d{16,19}(?=[\]},\s])/g)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && !Number.isSafeInteger(Number(token))) {
      pieces.push(json.slice(copied, index), `"${token}"`);
      copied = index + token.length;
    }
  }
  return pieces.join("") + json.slice(copied);
}
