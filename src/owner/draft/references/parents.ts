import { primaryKeyOf, type SourceColumn, type SourceRelation } from "../../../disclosure/source-schema.ts";
import { columnWords, stemOf, type TableName, tableName } from "./spelling.ts";
import { GENERIC_KEY_WORDS, TABLE_MARKERS } from "./vocabulary.ts";

/** A table that a reference could lead to, and the column that it would match. */
export interface Parent {
  readonly table: SourceRelation;
  readonly key: SourceColumn;
}

/** The ways to spell `shop_customers.cust_no`: `shopcustomer`, `shopcustomerno`, `custno` and `customerno`. */
export type Spelling = "table" | "table and key" | "key" | "without prefix";

const ANY_SCHEMA = undefined;

/** Finds parents by how a column would spell them, in a time that does not grow with the number of tables. */
export class Parents {
  readonly #bySpelling = new Map<string, Set<Parent>>();
  readonly #byTable = new Map<string, Parent>();
  readonly #stems: ReadonlySet<string>;
  readonly #firstWordCounts = new Map<string | undefined, number>();

  constructor(relations: readonly SourceRelation[]) {
    const partitioned = new Set(relations.map(({ partitionOf }) => partitionOf));
    const tables = relations
      .filter(({ kind, partitionOf }) => kind === "table" && partitionOf === undefined)
      .map((table) => ({ table, name: tableName(table.name) }));
    this.#stems = new Set(tables.map(({ name }) => name.stem));
    for (const { table, name } of tables) {
      this.#firstWordCounts.set(name.words[0], this.countStartingWith(name.words[0]) + 1);
      const key = keyOf(table, name, partitioned.has(table.name));
      // In `table.column`, a dot in the column could be read as a part of the table.
      if (key && !key.name.includes(".")) this.#index({ table, key }, name);
    }
  }

  /** Those in `schema`, else in the default schema, else in any. */
  find(spelling: Spelling, text: string, schema: string): ReadonlySet<Parent> {
    const inSchema = (place?: string) => this.#bySpelling.get(JSON.stringify([spelling, text, place]));
    return inSchema(schema) ?? inSchema("") ?? inSchema(ANY_SCHEMA) ?? new Set();
  }

  of(table: SourceRelation): Parent | undefined {
    return this.#byTable.get(table.name);
  }

  /** True for the `wp` of `wp_posts`, but not for the `topic` of `topic_users` beside a table of topics. */
  isPrefix(words: readonly string[]): boolean {
    return words.every((_, at) => !this.#stems.has(stemOf(words.slice(0, at + 1))));
  }

  countStartingWith(word: string | undefined): number {
    return this.#firstWordCounts.get(word) ?? 0;
  }

  #index(parent: Parent, { schema, words, stem }: TableName): void {
    const add = (spelling: Spelling, text: string): void => {
      for (const place of [schema, ANY_SCHEMA]) {
        const id = JSON.stringify([spelling, text, place]);
        this.#bySpelling.set(id, (this.#bySpelling.get(id) ?? new Set<Parent>()).add(parent));
      }
    };
    const keyWords = columnWords(parent.key.name);
    const addWithKey = (spelling: Spelling, name: readonly string[]): void => {
      for (const table of [stemOf(name), name.join("")]) {
        for (const key of ["id", keyWords.at(-1) ?? "id", keyWords.join("") || "id"]) add(spelling, table + key);
      }
    };
    this.#byTable.set(parent.table.name, parent);
    add("table", stem);
    addWithKey("table and key", words);
    if (!keyWords.every((word) => GENERIC_KEY_WORDS.has(word))) add("key", keyWords.join(""));
    if (words.length < 2 || !this.isPrefix(words.slice(0, 1))) return;
    const isMarked = TABLE_MARKERS.has(words[0]);
    if (isMarked) add("table", stemOf(words.slice(1)));
    addWithKey(isMarked ? "table and key" : "without prefix", words.slice(1));
  }
}

/** A partitioned table's primary key must hold the partition's column too, and an imported table often has none. */
function keyOf(table: SourceRelation, { stem }: TableName, isPartitioned: boolean): SourceColumn | undefined {
  const keys = primaryKeyOf(table.columns);
  if (keys.length === 1) return keys[0];
  if (keys.length > 1 && !isPartitioned) return undefined;
  const named = (spelling: string) => table.columns.find(({ name }) => columnWords(name).join("") === spelling);
  return named("id") ?? named(`${stem}id`);
}
