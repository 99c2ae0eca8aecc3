import { isAlias, isCollection, isMap, isNode, isScalar, isSeq, Scalar, type YAMLMap, type YAMLSeq } from "yaml";

// The library's own expansion stops at 100 uses of an anchor, counts a merge of empty maps as free however often it
// is repeated, and does not tell where an inherited key is written.

/** Aliases may repeat this many values, and a hundred more for each that is written. */
const MOST_REPEATS = 1_000_000;
const REPEATS_PER_VALUE = 100;

/** A YAML value with its aliases followed and its `<<` keys merged. */
export interface Expanded {
  /** Never an alias. */
  readonly node: unknown;
  /** A map's by key, and a list's by position. */
  readonly members: ReadonlyMap<string, Member>;
  /** How many values it holds, written out in full. */
  readonly size: number;
}

export interface Member {
  /** Where it is written. For an inherited key, that is another map. */
  readonly owner: YAMLMap | YAMLSeq;
  readonly position: number;
  readonly value: Expanded;
}

const NO_MEMBERS: Expanded["members"] = new Map();

/** In quotes, `"<<"` is a name like any other. */
export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.value === "<<" && key.type === Scalar.PLAIN && !key.tag;
}

export function expandAliases(root: unknown, errorAt: (node: unknown, cause: string) => Error): Expanded {
  /** An anchor has no value until its end is reached, so nothing can hold itself. */
  const anchors = new Map<string, { value?: Expanded }>();
  let repeatsLeft = MOST_REPEATS;

  function expand(node: unknown): Expanded {
    repeatsLeft += REPEATS_PER_VALUE;
    if (isAlias(node)) return follow(node, node.source);
    const anchor: { value?: Expanded } = {};
    if (isNode(node) && node.anchor) anchors.set(node.anchor, anchor);
    const members = isCollection(node) ? membersOf(node) : NO_MEMBERS;
    let size = 1;
    for (const { value } of members.values()) size += value.size;
    anchor.value = { node, members, size };
    return anchor.value;
  }

  function follow(alias: unknown, name: string): Expanded {
    const anchor = anchors.get(name);
    if (!anchor) throw errorAt(alias, `the alias *${name} needs an anchor &${name} above it.`);
    if (!anchor.value) throw errorAt(alias, `the alias *${name} stands inside its own anchor. Move it out.`);
    repeatsLeft -= anchor.value.size;
    if (repeatsLeft < 0) throw errorAt(alias, "aliases repeat over a million values. Nest fewer of them.");
    return anchor.value;
  }

  function membersOf(owner: YAMLMap | YAMLSeq): Map<string, Member> {
    if (isSeq(owner)) {
      return new Map(owner.items.map((item, position) => [String(position), { owner, position, value: expand(item) }]));
    }
    const members = new Map<string, Member>();
    for (const [position, pair] of owner.items.entries()) {
      const [key, value] = [plainValueOf(expand(pair.key)), expand(pair.value)];
      // A map's own key beats an inherited one wherever it stands, and an earlier anchor beats a later one.
      if (!isMergeKey(pair.key)) members.set(String(key), { owner, position, value });
      else for (const [name, member] of inherited(pair.key, value)) if (!members.has(name)) members.set(name, member);
    }
    return members;
  }

  function inherited(key: unknown, merged: Expanded): [string, Member][] {
    const sources = isSeq(merged.node) ? [...merged.members.values()].map(({ value }) => value) : [merged];
    if (sources.every(({ node }) => isMap(node))) return sources.flatMap(({ members }) => [...members]);
    throw errorAt(key, '<< merges maps, as in <<: *name or <<: [*one, *two]. For a name, write "<<" in quotes.');
  }

  return expand(root);
}

/** Each use of an anchor gets a copy of its own. */
export function plainValueOf({ node, members }: Expanded): unknown {
  if (isSeq(node)) return [...members.values()].map(({ value }) => plainValueOf(value));
  if (isMap(node)) return Object.fromEntries([...members].map(([key, { value }]) => [key, plainValueOf(value)]));
  return isScalar(node) ? node.value : null;
}

/** The key of a map's member, or the item of a list, as it is written. */
export function markerOf({ owner, position }: Member): unknown {
  return isMap(owner) ? owner.items[position]?.key : owner.items[position];
}
