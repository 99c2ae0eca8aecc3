import { isAlias, isMap, isNode, isScalar, type Pair, parseDocument, Scalar } from "yaml";
import type { ErrorAt } from "../../errors.ts";
import type { Role } from "../../policy/role.ts";
import { type Change, type Collection, type Splice, splicesFor } from "./collection-splices.ts";
import { type Entry, quoted, scalar } from "./entry.ts";

type Path = readonly string[];

export function pathOf({ name }: Role): Path {
  return name === undefined ? [] : ["roles", name];
}

/**
 * Collects edits to a valid policy, and makes them by splicing its text. Printing the parsed document again would
 * reflow what the owner wrote. Paths hold keys as they are written, and refer to the text before any edit.
 */
export class PolicyEditor {
  readonly isJson: boolean;
  readonly #text: string;
  readonly #root: unknown;
  readonly #errorAt: ErrorAt;
  readonly #changes = new Map<Collection, Change>();
  readonly #replacements: Splice[] = [];

  constructor(text: string, errorAt: ErrorAt) {
    this.#text = text;
    this.#errorAt = errorAt;
    this.isJson = /^\s*\{\s*"/.test(text);
    // The parser does not take a lone CR as a line end. Replacing it with LF keeps every offset.
    const options = { stringKeys: true, uniqueKeys: false };
    this.#root = parseDocument(text.replace(/\r(?!\n)/g, "\n"), options).contents;
  }

  /** Adds to the map or list at `path`. An entry whose key exists is merged into it, or replaces its scalar. */
  add(path: Path, entry: Entry): void {
    const collection = this.#collectionAt(path);
    const pair = pairIn(collection, entry.key);
    if (!pair || entry.key === undefined) this.#changeOf(collection, path).added.push(entry);
    else if (entry.items) for (const item of entry.items) this.add([...path, entry.key], item);
    else this.#replace(pair.value, String(entry.value), [...path, entry.key]);
  }

  /** Takes a key out of a map, or an item out of a list. In block style its lines stay, as comments. */
  remove(path: Path, member: string | number, note: string): void {
    const collection = this.#collectionAt(path);
    const items: unknown[] = collection.items;
    const at = typeof member === "number" ? member : items.indexOf(pairIn(collection, member));
    this.#changeOf(collection, path).removed.set(at, note);
  }

  rename(path: Path, member: string | number, name: string): void {
    const collection = this.#collectionAt(path);
    this.#replace(typeof member === "number" ? collection.items[member] : pairIn(collection, member)?.key, name, path);
  }

  toString(): string {
    const text = this.#text;
    const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    const splices = [...this.#changes]
      // Where two collections end at one place, the inner one's additions come first.
      .sort(([, left], [, right]) => right.depth - left.depth)
      .flatMap(([collection, change]) => splicesFor(text, collection, change, this.isJson))
      .concat(this.#replacements)
      .sort((left, right) => left.start - right.start || left.end - right.end);
    let done = 0;
    let edited = "";
    for (const { start, end, insert } of splices) {
      edited += text.slice(done, start) + insert.replace(/\r\n?|\n/g, lineEnd);
      done = Math.max(done, end);
    }
    return edited + text.slice(done);
  }

  #replace(node: unknown, value: string, path: Path): void {
    this.#refuseShared(node, path);
    const { range, type } = node as Scalar.Parsed;
    const insert = type === Scalar.PLAIN ? scalar(value) : quoted(value);
    // The range of a block scalar takes in its last line end.
    const end = range[0] + this.#text.slice(range[0], range[1]).trimEnd().length;
    this.#replacements.push({ start: range[0], end, insert });
  }

  #changeOf(collection: Collection, path: Path): Change {
    const parent = path.length > 0 ? pairIn(this.#collectionAt(path.slice(0, -1)), path.at(-1)) : undefined;
    const keyEnd = (parent?.key as Scalar.Parsed | undefined)?.range[1] ?? 0;
    const change = this.#changes.get(collection) ?? { added: [], removed: new Map(), depth: path.length, keyEnd };
    this.#changes.set(collection, change);
    return change;
  }

  #collectionAt(path: Path): Collection {
    let node = this.#root as Collection;
    for (const [at, key] of path.entries()) {
      node = pairIn(node, key)?.value as Collection;
      this.#refuseShared(node, path.slice(0, at + 1));
    }
    return node;
  }

  #refuseShared(node: unknown, path: Path): void {
    if (isAlias(node) || (isNode(node) && node.anchor)) {
      const cause =
        "is shared through a YAML anchor, so an edit here would change other rules too. Write it out first.";
      throw this.#errorAt(path, cause);
    }
  }
}

function pairIn(collection: unknown, key: string | undefined): Pair | undefined {
  return isMap(collection) ? collection.items.find((pair) => isScalar(pair.key) && pair.key.value === key) : undefined;
}
