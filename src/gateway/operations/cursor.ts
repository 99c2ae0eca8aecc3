import * as z from "zod";
import type { Disclosure } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";

const place = z.object({
  /** The start of the fingerprint: positions mean nothing once the schema has changed. */
  schema: z.string(),
  from: z.int().min(0),
  column: z.int().min(0).optional(),
  search: z.string().optional(),
  /** A hash of the search's result. It follows descriptions too, which the fingerprint leaves out. */
  order: z.string().optional(),
  tables: z.array(z.int().min(0)).optional(),
  /** Every table with its columns, however many pages that takes. */
  all: z.literal(true).optional(),
  compact: z.literal(true).optional(),
});

/** Where a listing goes on. It holds the selection too, so a cursor works alone and on any replica. */
export type Place = Omit<z.infer<typeof place>, "schema">;

const schemaOf = ({ fingerprint }: Disclosure): string => fingerprint.slice(0, 8);

export function toCursor(at: Place, disclosure: Disclosure): string {
  return Buffer.from(JSON.stringify({ schema: schemaOf(disclosure), ...at })).toString("base64url");
}

export function fromCursor(cursor: string, disclosure: Disclosure): Place {
  try {
    const { schema, ...at } = place.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
    if (schema === schemaOf(disclosure)) return at;
  } catch {
    // Refused below, like an outdated one.
  }
  throw outdatedCursor();
}

export function outdatedCursor(): Refusal {
  return new Refusal("INVALID_INPUT", "The cursor is not valid, or the schema has changed since.", {
    hint: "Call again without a cursor.",
  });
}
