/** Other globs give these a meaning. Taken as letters, they would quietly match nothing. */
export const UNKNOWN_GLOB_SYNTAX = /[[\]{}]/;
export const GLOB_USAGE = "a glob knows only * and ?. Write one glob for each choice.";

/** For names of tables and columns, in any letter case. Unlike a path's glob, `*` and `?` stand for any character. */
export function globMatcher(glob: string): (name: string) => boolean {
  const [first, ...rest] = glob
    .normalize()
    .replace(/[\\^$.+()|[\]{}]/g, "\\$&")
    .replaceAll("?", ".")
    .split(/\*+/);
  const last = rest.pop();
  // Each middle part takes its first match for good, so that many stars cannot make the search go back and forth.
  const middle = rest.map((part, at) => `(?=(.*?${part}))\\${at + 1}`).join("");
  const pattern = new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, "isu");
  return (name) => pattern.test(name.normalize());
}
