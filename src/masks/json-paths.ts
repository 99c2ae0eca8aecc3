/** The keys that are shown of an object. A key without a tree of its own is shown whole. */
export type PathTree = ReadonlyMap<string, PathTree | undefined>;

export const MOST_PATHS = 100;
export const MOST_KEYS_IN_PATH = 16;

// No key holds a backslash or U+FFFD: stored text that cannot be read becomes those, and must match no path.
const NEVER = String.raw`\\\p{Cc}\p{Cs}\uFFFD`;
/** A bare key has none of the signs that other path languages give a meaning, so that such a path is refused. */
const BARE_KEY = String.raw`(?!\s|\$(?:\.|$))[^."*,[\]${NEVER}]+(?<!\s)`;
const KEY = `"(?:[^"${NEVER}]|"")*"|${BARE_KEY}`;
const PATH = new RegExp(String.raw`^(?:${KEY})(?:\.(?:${KEY})){0,${MOST_KEYS_IN_PATH - 1}}$`, "u");

export const PATH_SYNTAX =
  `expected up to ${MOST_KEYS_IN_PATH} keys joined by dots, such as billing.country, without $, * or [0]. ` +
  `Put a key with such signs in double quotes: '"a.b".c'. No key may hold a backslash or a control character`;

export function isPath(written: string): boolean {
  return PATH.test(written);
}

function keysOf(path: string): string[] {
  const keys = path.match(/"(?:[^"]|"")*"|[^.]+/g) ?? [];
  return keys.map((key) => (key.startsWith('"') ? key.slice(1, -1).replaceAll('""', '"') : key));
}

const spelled = (key: string): string => (/^[\w-]+$/.test(key) ? key : `"${key.replaceAll('"', '""')}"`);

/** One spelling for all lists that show the same: sorted, quoted alike, and without a path that another covers. */
export function canonicalPaths(paths: readonly string[]): string[] {
  const all = [...new Set(paths.map((path) => keysOf(path).map(spelled).join(".")))];
  return all.filter((path) => !all.some((other) => path.startsWith(`${other}.`))).sort();
}

export function pathTree(paths: readonly string[]): PathTree {
  return treeOf(paths.map(keysOf));
}

function treeOf(paths: readonly string[][]): PathTree {
  const tree = new Map<string, PathTree | undefined>();
  for (const key of new Set(paths.map(([first = ""]) => first))) {
    const rests = paths.flatMap(([first, ...rest]) => (first === key ? [rest] : []));
    tree.set(key, rests.some((rest) => rest.length === 0) ? undefined : treeOf(rests));
  }
  return tree;
}
