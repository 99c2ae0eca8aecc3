/** Other globs give these a meaning. Taken as letters, they would quietly match nothing. */
export const UNKNOWN_GLOB_SYNTAX = /[[\]{}]/;
export const GLOB_USAGE = "a glob knows only * and ?. Write one glob for each choice.";

/** For names of tables and columns, in any letter case. Unlike a path's glob, `*` and `?` stand for any character. */
export function globMatcher(glob: string): (name: string) => boolean {
  const source = glob
    .normalize()
    .replace(/[\\^$.+()|[\]{}]/g, "\\$&")
    .replaceAll("?", ".")
    .replace(/\*+/g, ".*");
  const pattern = new RegExp(`^${source}$`, "isu");
  return (name) => pattern.test(name.normalize());
}
