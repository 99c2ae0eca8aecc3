import { type DisclosedTable, type Disclosure, sourceOf } from "../../disclosure/disclosure.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { variableName } from "../../sql/variables.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { type TableTypes, unsortedSelect } from "./guard/projection.ts";
import { hiddenColumns, reasonToSort } from "./guard/row-order.ts";
import type { Catalog } from "./schema/catalog.ts";
import { type Layout, readLayout } from "./schema/layout.ts";
import type { Relation } from "./schema/relation.ts";
import { quoteName, tokenize } from "./tokens.ts";
import { declaredType, type TrinoType } from "./types.ts";
import { StatementFailed, type TrinoClient } from "./wire/client.ts";

/** Buckets are not in `information_schema`, so no change of the catalog tells of new ones. */
const LAYOUT_KEPT_MS = 60_000;
const TEXT = declaredType("varchar");

/** Asks the cluster what the guard must know of a table, and keeps the answers. No statement here reads a row. */
export class TableFacts {
  readonly #client: TrinoClient;
  readonly #rawTypes = new Answers<DisclosedTable, TableTypes["raw"]>();
  readonly #types = new Answers<DisclosedTable, TableTypes>();
  readonly #layouts = new Answers<Relation, Layout>(LAYOUT_KEPT_MS);

  constructor(client: TrinoClient) {
    this.#client = client;
  }

  async reasonToSort(table: DisclosedTable, disclosure: Disclosure, catalog: Catalog): Promise<string | undefined> {
    const reasonFor = (layout: Layout): string | undefined => reasonToSort(table, layout, disclosure, catalog);
    if (reasonFor([]) || table.kind !== "table" || hiddenColumns(table).length === 0) return reasonFor([]);
    const relation = catalog.relationOf(table);
    return reasonFor(
      await this.#layouts.get(relation, (deadline) => readLayout(this.#client, deadline, relation, catalog.connector)),
    );
  }

  typesOf(table: DisclosedTable, catalog: Catalog): Promise<TableTypes> {
    return this.#types.get(table, async (deadline) => {
      const source = sourceOf(table);
      const raw = await this.rawTypesOf(source, catalog);
      const variables =
        source.rows === undefined ? [] : await this.variableTypes(source, source.rows, catalog, deadline);
      const { columns } = table;
      if (!table.summary && columns.every(({ mask }) => !mask)) return { raw, variables, shown: raw };
      const select = unsortedSelect({ table, columns, types: { raw, variables } }, undefined, {
        catalog,
        variables: {},
        key: "X'00'",
      });
      return { raw, variables, shown: await this.#typesIn(select, table, deadline) };
    });
  }

  rawTypesOf(source: DisclosedTable, catalog: Catalog): Promise<TableTypes["raw"]> {
    return this.#rawTypes.get(source, async (deadline) => {
      const relation = catalog.relationOf(source);
      const declared = new Map([...relation.columns].map(([name, { type }]) => [name, type]));
      const isKnown = source.columns.every(
        ({ name, computed }) => !computed && !/^(array|map|row)$/.test(declared.get(name)?.base ?? ""),
      );
      if (isKnown) return declared;
      const values = source.columns.map(({ name, computed }) =>
        computed ? ownerExpression(computed, catalog) : quoteName(name),
      );
      return this.#typesIn(
        `SELECT ${values} FROM ${relation.sqlName} AS ${quoteName(relation.name)}`,
        source,
        deadline,
      );
    });
  }

  /**
   * Text for each variable, if the condition compiles so. Trino converts no text by itself, so else it is asked what it
   * would take for a parameter in each place. Throws if the condition does not compile.
   */
  async variableTypes(
    table: DisclosedTable,
    condition: string,
    catalog: Catalog,
    deadline: Deadline,
  ): Promise<TrinoType[]> {
    const { sqlName, name } = catalog.relationOf(table);
    const selectWith = (variable: string): string =>
      `SELECT 1 FROM ${sqlName} AS ${quoteName(name)} WHERE ${ownerExpression(condition, catalog, () => variable)}`;
    const asTexts = tokenize(condition).flatMap((token) => (variableName(token) ? TEXT : []));
    try {
      await this.#client.rows(`EXPLAIN (TYPE VALIDATE) ${selectWith("CAST(NULL AS varchar)")}`, { deadline });
      return asTexts;
    } catch (error) {
      if (!(error instanceof StatementFailed) || asTexts.length === 0) throw error;
    }
    const rows = await this.#client.rows("DESCRIBE INPUT q", { deadline, prepared: selectWith("?") });
    return rows.map(([, type]) => (type === "unknown" ? TEXT : declaredType(String(type))));
  }

  async #typesIn(select: string, { columns }: DisclosedTable, deadline: Deadline): Promise<Map<string, TrinoType>> {
    const statement = await this.#client.start(`${select} LIMIT 0`, { deadline });
    await statement.read(() => true);
    return new Map(columns.map(({ name }, at) => [name, statement.fields[at]?.type as TrinoType]));
  }
}

/** Calls share each answer, so the asking has a time limit of its own. A failure is not kept. */
class Answers<Key extends object, Answer> {
  readonly #known = new WeakMap<Key, { readonly answer: Promise<Answer>; readonly askedAt: number }>();
  readonly #keptMs: number;

  constructor(keptMs = Number.POSITIVE_INFINITY) {
    this.#keptMs = keptMs;
  }

  get(key: Key, ask: (deadline: Deadline) => Promise<Answer>): Promise<Answer> {
    const known = this.#known.get(key);
    if (known && Date.now() - known.askedAt < this.#keptMs) return known.answer;
    const answer = Deadline.within(SCHEMA_TIMEOUT_MS, ask);
    this.#known.set(key, { answer, askedAt: Date.now() });
    answer.catch(() => this.#known.delete(key));
    return answer;
  }
}
