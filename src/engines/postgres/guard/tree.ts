import type { Node } from "libpg-query";
import { Refusal } from "../../../errors.ts";

const DEEPEST_TREE = 1500;

/**
 * Calls `visit` for every object in a parse tree, with the key that holds it: a node's kind (`FuncCall`), or a field
 * (`typeName`). It needs no knowledge of the kinds, so no part of a tree is missed. `false` skips what is inside.
 */
export function walk(tree: unknown, visit: (key: string, value: object) => unknown, depth = 0): void {
  if (typeof tree !== "object" || tree === null) return;
  if (depth > DEEPEST_TREE) {
    throw new Refusal("RESOURCE_LIMIT", "The query is nested too deeply.", { hint: "Use fewer operators in a row." });
  }
  for (const key of Object.keys(tree)) {
    const value = (tree as Record<string, unknown>)[key];
    if (typeof value === "object" && value !== null && visit(key, value) !== false) walk(value, visit, depth + 1);
  }
}

type Kind = Node extends infer Each ? (Each extends unknown ? keyof Each : never) : never;
type NodeOf<Wanted extends Kind> = Extract<Node, Record<Wanted, unknown>>[Wanted];

/** The node's fields, if it is of that kind. */
export function as<Wanted extends Kind>(kind: Wanted, node: Node | undefined): NodeOf<Wanted> | undefined {
  return (node as Partial<Record<Wanted, NodeOf<Wanted>>> | undefined)?.[kind];
}

/** The fields of those nodes that are of that kind. */
export function eachAs<Wanted extends Kind>(kind: Wanted, nodes: readonly Node[] = []): NodeOf<Wanted>[] {
  return nodes.map((node) => as(kind, node)).filter((fields) => fields !== undefined);
}

export function findAll<Wanted extends Kind>(kind: Wanted, tree: unknown): NodeOf<Wanted>[] {
  const found: NodeOf<Wanted>[] = [];
  walk(tree, (key, value) => {
    if (key === kind) found.push(value as NodeOf<Wanted>);
  });
  return found;
}

/** The parts of a dotted name. A star or a subscript is left out. */
export function partsOf(name: readonly Node[] | undefined): string[] {
  return (name ?? []).flatMap((part) => as("String", part)?.sval ?? []);
}

/** A dotted name without its schema. */
export function lastPartOf(name: readonly Node[] | undefined): string {
  return partsOf(name).at(-1) ?? "";
}
