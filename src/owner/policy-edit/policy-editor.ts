import { isDeepStrictEqual } from "node:util";
import {
  type Document,
  isCollection,
  isNode,
  type Node,
  type Pair,
  parseDocument,
  Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import type { ErrorAt } from "../../errors.ts";
import {
  type Expanded,
  expandAliases,
  isMergeKey,
  type Member,
  markerOf,
  plainValueOf,
} from "../../policy/expand-aliases.ts";
import type { Role } from "../../policy/role.ts";
import type { Change, Splice } from "./change.ts";
import { type Collection, splicesFor } from "./collection-splices.ts";
import { type Entry, plainValue, quoted, scalar } from "./entry.ts";
import { type Edit, firstSideEffect, type Path } from "./side-effects.ts";

interface Pending extends Pick<Change, "added" | "removed"> {
  /** Through anchors, several paths lead to one collection. */
  readonly firstPath: Path;
}

export function pathOf({ name }: Role): Path {
  return name === undefined ? [] : ["roles", name];
}

/**
 * Collects edits to a valid policy, and makes them by splicing its text. Printing the parsed document again would
 * reflow what the owner wrote. Paths hold keys as they are written, and refer to the text before any edit.
 *
 * What a rule has from a YAML anchor is edited at the anchor. Invariant: that stands only if every rule then reads as
 * it would with the anchor written out, so no rule loses what it inherits, or gains what was meant for another.
 */
export class PolicyEditor {
  readonly isJson: boolean;
  readonly #text: string;
  readonly #yaml: Document;
  readonly #root: Expanded;
  readonly #errorAt: ErrorAt;
  readonly #edits: Edit[] = [];
  readonly #changes = new Map<Collection, Pending>();
  readonly #replacements = new Map<unknown, Splice>();

  constructor(text: string, errorAt: ErrorAt) {
    this.#text = text;
    this.#errorAt = errorAt;
    this.isJson = /^\s*\{\s*"/.test(text);
    this.#yaml = parse(text);
    this.#root = expandAliases(this.#yaml.contents, (_, cause) => errorAt([], cause));
  }

  /** Adds to the map or list at `path`. An entry whose key exists is merged into it, or replaces its scalar. */
  add(path: Path, entry: Entry): void {
    const { node, members } = this.#valueAt(path);
    const { key, items } = entry;
    const existing = key === undefined ? undefined : members.get(key);
    if (key !== undefined && existing && items) {
      for (const item of items) this.add([...path, key], item);
      return;
    }
    this.#edits.push({ kind: "add", path, entry });
    if (existing && existing.owner === node) {
      this.#replace((node as YAMLMap).items[existing.position]?.value, String(entry.value));
      return;
    }
    const { added, firstPath } = this.#changeOf(node, path);
    // Another user of the same anchor may have asked for this entry.
    const isSame = (earlier: Entry): boolean =>
      earlier.key === key && isDeepStrictEqual(plainValue(earlier), plainValue(entry));
    if (isDeepStrictEqual(path, firstPath) || !added.some(isSame)) added.push(entry);
  }

  /** Takes a key out of a map, or an item out of a list. In block style its lines stay, as comments. */
  remove(path: Path, member: string | number, note: string): void {
    const { owner, position } = this.#memberAt(path, member);
    this.#edits.push({ kind: "remove", path, member: String(member) });
    this.#changeOf(owner, path).removed.set(position, note);
  }

  rename(path: Path, member: string | number, name: string): void {
    this.#edits.push({ kind: "rename", path, member: String(member), name });
    this.#replace(markerOf(this.#memberAt(path, member)), name);
  }

  /** Throws if anchors keep the edits from being made. */
  toString(): string {
    const text = this.#text;
    const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    const splices = this.#placedChanges()
      // Where two collections end at one place, the inner one's additions come first.
      .sort(([, left], [, right]) => right.depth - left.depth)
      .flatMap(([collection, change]) => splicesFor(text, collection, change, this.isJson))
      .concat([...this.#replacements.values()])
      .sort((left, right) => left.start - right.start || left.end - right.end);
    let done = 0;
    let edited = "";
    for (const { start, end, insert } of splices) {
      edited += text.slice(done, start) + insert.replace(/\r\n?|\n/g, lineEnd);
      done = Math.max(done, end);
    }
    edited += text.slice(done);
    if (this.#edits.length > 0 && sharesRules(this.#yaml)) this.#refuseSideEffects(edited);
    return edited;
  }

  #refuseSideEffects(edited: string): void {
    const after = expandAliases(parse(edited).contents, () => {
      const cause = "must go, but other rules use a YAML anchor in it. Move the anchor to one of them, and try again.";
      return this.#errorAt(this.#removedAnchor(), cause);
    });
    const place = firstSideEffect(plainValueOf(this.#root), this.#edits, plainValueOf(after));
    if (!place) return;
    const cause =
      "is shared through a YAML anchor, and the rules that share it need different edits. " +
      "Nothing was changed. Write it out for each of them, and try again.";
    throw this.#errorAt(place, cause);
  }

  #removedAnchor(): Path {
    for (const edit of this.#edits) {
      if (edit.kind !== "remove") continue;
      const { node } = this.#memberAt(edit.path, edit.member).value;
      if (isNode(node) && sharesRules(node)) return [...edit.path, edit.member];
    }
    return [];
  }

  #replace(node: unknown, value: string): void {
    const { range, type } = node as Scalar.Parsed;
    const insert = type === Scalar.PLAIN ? scalar(value) : quoted(value);
    // The range of a block scalar takes in its last line end.
    const end = range[0] + this.#text.slice(range[0], range[1]).trimEnd().length;
    this.#replacements.set(node, { start: range[0], end, insert });
  }

  #changeOf(node: unknown, firstPath: Path): Pending {
    const change = this.#changes.get(node as Collection) ?? { added: [], removed: new Map(), firstPath };
    this.#changes.set(node as Collection, change);
    return change;
  }

  /** A collection may be written elsewhere than at the path that led to it. */
  #placedChanges(): [Collection, Change][] {
    const placed: [Collection, Change][] = [];
    visit(this.#yaml, {
      Collection: (_, node, ancestors) => {
        const change = this.#changes.get(node as Collection);
        const keyEnd = (ancestors.at(-1) as Pair<Scalar.Parsed | undefined>).key?.range[1] ?? 0;
        const isInFlow = ancestors.some((outer) => isCollection(outer) && outer.flow);
        if (change) placed.push([node as Collection, { ...change, depth: ancestors.length, keyEnd, isInFlow }]);
      },
    });
    return placed;
  }

  #memberAt(path: Path, member: string | number): Member {
    return this.#valueAt(path).members.get(String(member)) as Member;
  }

  #valueAt(path: Path): Expanded {
    return path.reduce((value, key) => (value.members.get(key) as Member).value, this.#root);
  }
}

function parse(text: string): Document {
  // The parser does not take a lone CR as a line end. Replacing it with LF keeps every offset.
  return parseDocument(text.replace(/\r(?!\n)/g, "\n"), { stringKeys: true, uniqueKeys: false });
}

/** Whether it holds an anchor or a merge. */
function sharesRules(root: Document | Node): boolean {
  let found = false;
  visit(root, {
    Value(_, node) {
      found ||= node.anchor !== undefined || isMergeKey(node);
    },
  });
  return found;
}
