import { type Entry, plainValue } from "./entry.ts";

export type Path = readonly string[];

/** What was asked of the map or list at `path`. A member is a key or a position. */
export type Edit =
  | { readonly kind: "add"; readonly path: Path; readonly entry: Entry }
  | { readonly kind: "remove"; readonly path: Path; readonly member: string }
  | { readonly kind: "rename"; readonly path: Path; readonly member: string; readonly name: string };

type Members = Record<string, unknown>;

/** The first place where `after` is not `before` with just these edits. Both are plain values. */
export function firstSideEffect(before: unknown, edits: readonly Edit[], after: unknown): Path | undefined {
  const meant = structuredClone(before);
  // Found first, since a path refers to the policy before any edit.
  const targets = edits.map(({ path }) => path.reduce((value, key) => (value as Members)[key], meant) as Members);
  for (const [at, edit] of edits.entries()) apply(edit, targets[at] as Members);
  return firstDifference(meant, after, []);
}

/** A removed item leaves a hole in its list, so that the other positions hold. */
function apply(edit: Edit, target: Members): void {
  if (edit.kind === "add") target[edit.entry.key ?? String(target.length)] = plainValue(edit.entry);
  else if (edit.kind === "remove") delete target[edit.member];
  else if (Array.isArray(target)) target[Number(edit.member)] = edit.name;
  else {
    target[edit.name] = target[edit.member];
    delete target[edit.member];
  }
}

function firstDifference(meant: unknown, found: unknown, path: Path): Path | undefined {
  if (!(meant instanceof Object && found instanceof Object)) return Object.is(meant, found) ? undefined : path;
  const [left, right] = [membersOf(meant), membersOf(found)];
  for (const key of new Set([...left.keys(), ...right.keys()])) {
    const difference = firstDifference(left.get(key), right.get(key), [...path, key]);
    if (difference) return Array.isArray(meant) ? path : difference;
  }
  return undefined;
}

function membersOf(value: object): Map<string, unknown> {
  return new Map(Object.entries(Array.isArray(value) ? Object.values(value) : value));
}
