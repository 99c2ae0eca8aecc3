import * as z from "zod";
import { ConfigError } from "../../../errors.ts";
import { quoted } from "../../policy-edit/entry.ts";
import type { TableVerdict } from "../judge/verdict.ts";

// A column that the policy does not name is either new or one that the owner took out, and only the first may be
// shown. These comment lines, one for each table with its columns, tell the two apart.

const HEADING =
  "# What init has seen, so that init --update never brings back what you took out. Leave these lines in.";
const PREFIX = "# seen: ";
const CHOSEN = "# chosen with --tables: ";
const line = z.tuple([z.string(), z.array(z.string())]);

/** The columns of each table, in order. */
export type Seen = ReadonlyMap<string, readonly string[]>;

/** Undefined for a policy that was written by hand, or as JSON. */
export function readSeen(text: string, file: string): Seen | undefined {
  const entries = readLines(text, file, PREFIX, line);
  return entries.length > 0 ? new Map(entries) : undefined;
}

/** The globs of `init --tables`, which go on to decide what `--update` may add. None for a whole draft. */
export function readChosen(text: string, file: string): string[] {
  return readLines(text, file, CHOSEN, z.array(z.string())).flat();
}

export function chosenLine(globs: readonly string[]): string {
  return CHOSEN + quoted(globs);
}

function readLines<Line>(text: string, file: string, prefix: string, shape: z.ZodType<Line>): Line[] {
  return text.split(/\r\n?|\n/).flatMap((written, at) => {
    if (!written.startsWith(prefix)) return [];
    try {
      return [shape.parse(JSON.parse(written.slice(prefix.length)))];
    } catch {
      const kind = prefix === PREFIX ? "seen" : "chosen";
      throw new ConfigError(`${file}:${at + 1}: this "${kind}" line is damaged. Restore it, or delete all such lines.`);
    }
  });
}

/** Replaces the list where it stands, or adds it at the end. */
export function withSeen(text: string, tables: readonly TableVerdict[]): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const list = tables.map(({ relation, columns }) => PREFIX + quoted([relation.name, [...columns.keys()]]));
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  const at = lines.findIndex((written) => written.startsWith(PREFIX));
  if (at < 0) return [text, ...(/[\r\n]$/.test(text) ? [] : [""]), HEADING, ...list, ""].join(lineEnd);
  const others = lines.filter((written) => !written.startsWith(PREFIX));
  return others.toSpliced(at, 0, ...list.map((written) => written + lineEnd)).join("");
}
