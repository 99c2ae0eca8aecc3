import type { ErrorAt, PolicyPath } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import type { Naming } from "../sql/dialect.ts";
import { NameIndex } from "./name-index.ts";

interface Named {
  readonly name: string;
}

/** Turns the names that a policy writes into tables or columns. A name that matches nothing is an error. */
export class NameResolver<Item extends Named> {
  readonly #index: NameIndex<Item>;
  readonly #errorAt: ErrorAt;
  readonly #noun: string;

  constructor(index: NameIndex<Item>, errorAt: ErrorAt, noun: "table" | "column") {
    this.#index = index;
    this.#errorAt = errorAt;
    this.#noun = noun;
  }

  one(written: string, path: PolicyPath): Item {
    const item = this.#index.findInPolicy(written);
    if (item) return item;
    throw this.#errorAt(path, `there is no ${this.#noun} "${written}".${didYouMean(written, this.#index.names)}`);
  }

  list(written: readonly string[], path: PolicyPath): Set<Item> {
    return new Set(written.map((name, at) => this.one(name, [...path, at])));
  }

  keys<Rule>(written: Readonly<Record<string, Rule>>, path: PolicyPath): Map<Item, { key: string; rule: Rule }> {
    const rules = new Map<Item, { key: string; rule: Rule }>();
    for (const [key, rule] of Object.entries(written)) {
      const item = this.one(key, [...path, key]);
      if (rules.has(item)) throw this.#errorAt([...path, key], `"${item.name}" has two rules. Keep one of the two.`);
      rules.set(item, { key, rule });
    }
    return rules;
  }
}

export function columnResolver<Column extends Named>(
  { columns }: { readonly columns: readonly Column[] },
  naming: Naming,
  errorAt: ErrorAt,
): NameResolver<Column> {
  return new NameResolver(new NameIndex(columns, naming), errorAt, "column");
}
