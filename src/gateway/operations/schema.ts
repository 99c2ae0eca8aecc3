import type { Disclosure } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import { FINGERPRINT } from "../../policy/role.ts";
import type { Operation } from "../operation.ts";
import { fromCursor, type Place } from "./cursor.ts";
import { namedTable } from "./named-table.ts";
import { type CompactBody, compactFormat } from "./schema-compact.ts";
import type { SchemaFormat } from "./schema-format.ts";
import { FULL_FORMAT, type FullBody } from "./schema-full.ts";
import { type SchemaFacts, SchemaPager } from "./schema-page.ts";

const LONGEST_SEARCH = 200;
export const SCHEMA_FORMATS = ["compact", "full"] as const;

export interface SchemaArguments {
  /** By default the cursor's, or else `full`. */
  readonly format?: (typeof SCHEMA_FORMATS)[number];
  readonly tables?: readonly string[];
  readonly search?: string;
  readonly cursor?: string;
}

export type SchemaData = FullBody & SchemaFacts;
export type CompactSchemaData = CompactBody & SchemaFacts;
export type SchemaDataIn<Format> = Format extends "compact" ? CompactSchemaData : SchemaData;

export function inspectSchema<Format extends SchemaArguments["format"] = "full">(
  args: SchemaArguments & { readonly format?: Format },
): Operation<SchemaDataIn<Format>> {
  return {
    perform(access) {
      const { disclosure, dialect } = access;
      const place = inFormat(args.cursor ? fromCursor(args.cursor, disclosure) : firstPlace(args, disclosure), args);
      const format: SchemaFormat<CompactBody | FullBody> = place.compact
        ? compactFormat(dialect.shorthand)
        : FULL_FORMAT;
      const { data, described } = new SchemaPager(access, place, format).page();
      access.facts.tables = described.map(({ name }) => name);
      return data as SchemaDataIn<Format>;
    },
  };
}

export function verifySchema(expected: string): Operation<{ matches: boolean; actual_fingerprint: string }> {
  return {
    ignoresPin: true,
    perform({ disclosure: { fingerprint } }) {
      if (FINGERPRINT.test(expected)) {
        return { matches: expected.toLowerCase() === fingerprint, actual_fingerprint: fingerprint };
      }
      throw new Refusal("INVALID_INPUT", "A fingerprint is 64 hex digits.", { hint: "Take it from inspect_schema." });
    },
  };
}

function firstPlace({ tables = [], search }: SchemaArguments, disclosure: Disclosure): Place {
  if (search && search.length > LONGEST_SEARCH) {
    throw new Refusal("INVALID_INPUT", `A search is at most ${LONGEST_SEARCH} characters.`, {
      hint: "Send a few words.",
    });
  }
  const positions = [...new Set(tables)].map((written) =>
    disclosure.tables.items.indexOf(namedTable(written, disclosure)),
  );
  return { from: 0, search: search || undefined, tables: tables.length > 0 ? [...new Set(positions)] : undefined };
}

/** The formats split a wide table differently, so a change of format starts that table again. */
function inFormat(place: Place, { format }: SchemaArguments): Place {
  if (format === undefined) return place;
  if (!SCHEMA_FORMATS.includes(format)) {
    throw new Refusal("INVALID_INPUT", "There is no such format.", { hint: 'Pass "compact" or "full".' });
  }
  const compact = format === "compact" || undefined;
  return compact === place.compact ? place : { ...place, compact, column: undefined };
}
