import type * as zod from "zod";
import { withOnlyPaths } from "./json-keys.ts";
import { canonicalPaths, isPath, MOST_PATHS, PATH_SYNTAX, type PathTree, pathTree } from "./json-paths.ts";
import { folded, pseudonymOf } from "./pseudonym.ts";
import { scrubbed } from "./scrub.ts";

export type SchemaBuilders = Pick<typeof zod, "array" | "enum" | "int" | "literal" | "number" | "string" | "union">;

/** Every mask, with the type of its setting. A policy writes `kind` if there is none, and else `{ kind: setting }`. */
export interface MaskSettings {
  hide: undefined;
  redact: undefined;
  pseudonym: "folded" | undefined;
  email_domain: undefined;
  scrub: undefined;
  constant: string | number;
  keep_first: number;
  keep_last: number;
  date: Period;
  bucket: number;
  json_keys: readonly string[];
}

export type MaskKind = keyof MaskSettings;
export type Period = "year" | "month" | "day";

/** `scrub` and `json_keys` give NULL for a text of more bytes. One many times as long could make an engine fail. */
export const LONGEST_TEXT = 16_000_000;

/** The part of a value that a mask shows. `prove` changes the rest. */
export interface KeptPart {
  readonly firstCharacters?: number;
  readonly lastCharacters?: number;
  readonly domain?: boolean;
  readonly period?: Period;
  readonly bucketWidth?: number;
  /** All but letter case and outer spaces. */
  readonly foldedText?: boolean;
  /** All but addresses and long numbers. */
  readonly prose?: boolean;
  readonly jsonPaths?: PathTree;
}

interface SettingSyntax<Setting> {
  readonly usage: string;
  /** The mask may also be written without a setting. */
  readonly isOptional?: true;
  /** Zod is passed in, so that query processes, which read no policy, start without it. */
  schema(z: SchemaBuilders): zod.ZodType<Setting>;
}

/** A setting is something that `maskLabel` spells in one way only, so that no two settings share a fingerprint. */
interface Definition<Setting extends undefined | string | number | readonly string[]> {
  readonly syntax: [Setting] extends [undefined] ? undefined : SettingSyntax<Setting>;
  /**
   * What a caller learns: nothing, whether there is a value, which values are equal, or a part of each.
   * Only a mask that reveals `equality` is given the key.
   */
  readonly reveals: "nothing" | "presence" | "equality" | "part";
  /** For the caller: what its query saw, and what the answer therefore does not mean. */
  meaning(setting: Setting): string;
  /** What every engine's SQL must give for a value, written as text. */
  reference(text: string, setting: Setting, key: string): string | number | null;
  kept(setting: Setting): KeptPart;
}

const NOT_ABOUT_REAL_VALUES = "Matches, counts, groups and order say nothing about the real values.";
const keptLength = { usage: "N", schema: (z: SchemaBuilders) => z.int().min(1).max(1000) };
const sawOnly = (end: string, length: number): string =>
  `only the ${end} ${length} characters and ***. Different values can look equal, and a whole value never matches.`;

export const MASKS: { readonly [Kind in MaskKind]: Definition<MaskSettings[Kind]> } = {
  hide: {
    syntax: undefined,
    reveals: "nothing",
    meaning: () => `NULL in every row. ${NOT_ABOUT_REAL_VALUES}`,
    reference: () => null,
    kept: () => ({}),
  },
  redact: {
    syntax: undefined,
    reveals: "presence",
    meaning: () => "*** or NULL. Only whether a value exists is real: no match does not mean none exists.",
    reference: () => "***",
    kept: () => ({}),
  },
  pseudonym: {
    syntax: { usage: "folded", isOptional: true, schema: (z) => z.literal("folded") },
    reveals: "equality",
    meaning: (form) =>
      "pseudonyms. Joins on the same mask, groups and distinct counts hold " +
      `(${form ? "the case of A to Z and outer spaces are ignored" : "letter case counts"}); ` +
      "order, sums, patterns and matches on real values do not.",
    reference: (text, form, key) => pseudonymOf(form ? folded(text) : text, key),
    kept: (form) => ({ foldedText: form !== undefined }),
  },
  email_domain: {
    syntax: undefined,
    reveals: "part",
    meaning: () => "***@domain. Groups and distinct counts are of domains, and a whole address never matches.",
    reference(text) {
      // Whatever else follows the @, such as a name or a second address, must not come along.
      const [, domain] = /^[^@]*(@[-.0-9A-Za-z\u00C0-\u1FFF\u3040-\uD7FF]+) *$/.exec(text) ?? [];
      return domain ? `***${domain}` : null;
    },
    kept: () => ({ domain: true }),
  },
  scrub: {
    syntax: undefined,
    reveals: "part",
    meaning: () =>
      "the text with [email], [url], [ip] and [number] in place of addresses and of 7 or more digits, whole dates included. " +
      "Other words are real; a search for what was taken out never matches, and different texts can look equal.",
    reference: (text) => scrubbed(text),
    kept: () => ({ prose: true }),
  },
  constant: {
    syntax: { usage: "VALUE", schema: (z) => z.union([z.string().regex(/^[^\0]*$/), z.number()]) },
    reveals: "nothing",
    meaning: () => `the same placeholder in every row. ${NOT_ABOUT_REAL_VALUES}`,
    reference: (_, value) => value,
    kept: () => ({}),
  },
  keep_first: {
    syntax: keptLength,
    reveals: "part",
    meaning: (length) => sawOnly("first", length),
    reference: ([...text], length) => `${text.length > length ? text.slice(0, length).join("") : ""}***`,
    kept: (firstCharacters) => ({ firstCharacters }),
  },
  keep_last: {
    syntax: keptLength,
    reveals: "part",
    meaning: (length) => sawOnly("last", length),
    reference: ([...text], length) => `***${text.length > length ? text.slice(-length).join("") : ""}`,
    kept: (lastCharacters) => ({ lastCharacters }),
  },
  date: {
    syntax: { usage: "year|month|day", schema: (z) => z.enum(["year", "month", "day"]) },
    reveals: "part",
    meaning: (period) =>
      `the first day of each ${period}. Finer filters, order and differences are not those of the real dates.`,
    reference(text, period) {
      const day = text.slice(0, 10);
      if (!isDate(day) || !/^[ T]?$/.test(text.charAt(10))) return null;
      return { year: `${day.slice(0, 4)}-01-01`, month: `${day.slice(0, 7)}-01`, day }[period];
    },
    kept: (period) => ({ period }),
  },
  bucket: {
    syntax: { usage: "N", schema: (z) => z.number().min(1e-9).max(1e15) },
    reveals: "part",
    meaning: (width) =>
      `numbers rounded down to a multiple of ${width}. Sums, averages and extremes are not the real ones.`,
    reference(text, width) {
      if (!/^ *[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)? *$/i.test(text) || Math.abs(Number(text)) > 9e18) return null;
      // Rounding keeps 0.3 in the bucket 0.3.
      return Number((Math.floor(Number((Number(text) / width).toFixed(9))) * width).toPrecision(15));
    },
    kept: (bucketWidth) => ({ bucketWidth }),
  },
  json_keys: {
    syntax: {
      usage: "[PATH, ...]",
      schema: (z) =>
        z
          .array(z.string().refine(isPath, PATH_SYNTAX))
          .min(1, "expected at least one path")
          .max(MOST_PATHS, `expected at most ${MOST_PATHS} paths`)
          .overwrite(canonicalPaths),
    },
    reveals: "part",
    meaning: (paths) =>
      `a JSON object with only ${paths.join(", ")}, or NULL for what is no JSON object. ` +
      "Those values are real; any other key looks absent even where it is stored. Read keys with ->>; for LIKE, cast it to text.",
    reference: (text, paths) => withOnlyPaths(text, pathTree(paths)),
    kept: (paths) => ({ jsonPaths: pathTree(paths) }),
  },
};

export function isDate(text: string): boolean {
  return /^(?!0000)\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}
