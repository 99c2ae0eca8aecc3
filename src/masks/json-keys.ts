import type { PathTree } from "./json-paths.ts";
import { HUGE_NUMBER, type JsonTokens, tokensOfObject } from "./json-tokens.ts";

/** A shown value that holds anything this many levels down is left out, since engines recurse and their stacks differ. */
export const TOO_DEEP = 64;

const IS_HUGE = new RegExp(HUGE_NUMBER);

/** JSON text, or undefined for a value that is left out. */
type Shown = string | undefined;

export interface HiddenMember {
  readonly key: string;
  /** With the keys above it. */
  readonly path: string;
  /** Its value. */
  readonly json: string;
}

/** An object with only those paths, written in one way whatever the stored order and spacing. Null for what is no JSON object. */
export function withOnlyPaths(text: string, paths: PathTree): string | null {
  const tokens = tokensOfObject(text);
  return tokens ? (picked(tokens, paths) ?? "{}") : null;
}

/** The same object, with `change` applied to the text of each value that the paths hide. */
export function withHiddenValuesChanged(text: string, paths: PathTree, change: (json: string) => string): Shown {
  const tokens = tokensOfObject(text);
  if (!tokens) return undefined;
  const parts: string[] = [];
  let copied = 0;
  const visit = (tree: PathTree): void => {
    for (const [key, first] of tokens.members("{")) {
      const [inner, start] = [tree.get(key), tokens.end - first.length];
      if (inner && first === "{") visit(inner);
      else if (tokens.skipValue(first) && (inner || !tree.has(key))) {
        parts.push(tokens.text.slice(copied, start), change(tokens.text.slice(start, tokens.end)));
        copied = tokens.end;
      }
    }
  };
  visit(paths);
  return parts.join("") + tokens.text.slice(copied);
}

/** The same object, without those of its hidden members that `goes` picks. */
export function withoutHiddenMembers(text: string, paths: PathTree, goes: (member: HiddenMember) => boolean): Shown {
  const tokens = tokensOfObject(text);
  if (!tokens) return undefined;
  const rest = (tree: PathTree, above: string): { json: string; showsAny: boolean } => {
    const kept: string[] = [];
    let showsAny = false;
    for (const [key, first] of tokens.members("{")) {
      const [inner, start, path] = [tree.get(key), tokens.end - first.length, `${above}.${key}`];
      const below = inner && first === "{" ? rest(inner, path) : undefined;
      if (!below) tokens.skipValue(first);
      const json = below?.json ?? tokens.text.slice(start, tokens.end);
      const isShown = below ? below.showsAny : !inner && tree.has(key);
      if (isShown || !goes({ key, path, json })) kept.push(`${JSON.stringify(key)}:${json}`);
      showsAny ||= isShown;
    }
    return { json: `{${kept}}`, showsAny };
  };
  return rest(paths, "").json;
}

/** An object with none of the paths is left out, or it would tell that there are other keys. Of equal keys the last counts. */
function picked(tokens: JsonTokens, paths: PathTree): Shown {
  const members = new Map<string, string>();
  for (const [key, first] of tokens.members("{")) {
    const inner = paths.get(key);
    let shown: Shown;
    if (inner && first === "{") shown = picked(tokens, inner);
    else if (!inner && paths.has(key)) shown = whole(tokens, first, 0);
    else tokens.skipValue(first);
    if (shown === undefined) members.delete(key);
    else members.set(key, shown);
  }
  return members.size > 0 ? objectOf(members) : undefined;
}

function whole(tokens: JsonTokens, first: string, depth: number): Shown {
  if (depth === TOO_DEEP) {
    tokens.skipValue(first);
    return undefined;
  }
  if (first.startsWith('"')) return JSON.stringify(JSON.parse(first));
  if (first !== "{" && first !== "[") return IS_HUGE.test(first) ? `"${first}"` : first;
  const members = new Map<string, Shown>();
  const items: Shown[] = [];
  for (const [key, token] of tokens.members(first)) {
    const shown = whole(tokens, token, depth + 1);
    if (first === "{") members.set(key, shown);
    else items.push(shown);
  }
  if (first === "[") return items.includes(undefined) ? undefined : `[${items}]`;
  return [...members.values()].includes(undefined) ? undefined : objectOf(members);
}

/** In the order of PostgreSQL's jsonb: shorter keys first, and then by their bytes. */
function objectOf(members: ReadonlyMap<string, Shown>): string {
  const sorted = [...members]
    .map(([key, value]) => ({ bytes: Buffer.from(key), text: `${JSON.stringify(key)}:${value}` }))
    .sort((left, right) => left.bytes.length - right.bytes.length || left.bytes.compare(right.bytes));
  return `{${sorted.map(({ text }) => text)}}`;
}
