import type { SourceRelation } from "../../disclosure/source-schema.ts";
import { ConfigError } from "../../errors.ts";
import { GLOB_USAGE, globMatcher, UNKNOWN_GLOB_SYNTAX } from "../../glob.ts";
import { quoted } from "../policy-edit/entry.ts";

/** The reason for leaving such a table out. */
export const NOT_CHOSEN = "not chosen with --tables";

const MOST_EXAMPLES = 5;

/** Which tables `init --tables` asks for. Without globs, all of them. */
export function tableChoice(relations: readonly SourceRelation[], globs: readonly string[]): (name: string) => boolean {
  const names = relations.map(({ name }) => name);
  const matchers = globs.map((glob) => {
    const matches = globMatcher(glob);
    if (names.some(matches)) return matches;
    const examples = names.slice(0, MOST_EXAMPLES).map((name) => quoted(name));
    const hint =
      UNKNOWN_GLOB_SYNTAX.test(glob) || glob.includes(",")
        ? `: ${GLOB_USAGE}`
        : `. The database has ${examples.join(", ") || "none"}${names.length > MOST_EXAMPLES ? " and more" : ""}.`;
    throw new ConfigError(`--tables ${quoted(glob)} matches no table${hint}`);
  });
  return (name) => matchers.length === 0 || matchers.some((matches) => matches(name));
}
