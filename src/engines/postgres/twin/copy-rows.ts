import { quoteName, quoteText } from "../names.ts";
import type { Column, Relation } from "../schema/catalog.ts";
import { type Row, statement } from "../wire/client.ts";
import type { Transaction } from "../wire/connections.ts";
import { eachThatFits, ITEMS, type Item } from "./each-that-fits.ts";
import { type MakeUp, makeUpFor } from "./made-up.ts";
import type { ScratchSession } from "./scratch-session.ts";
import { readPart } from "./served.ts";
import { storedColumns, typeOnScratch } from "./stored-columns.ts";
import { filterSql, ownRows, POSITION, type Workshop } from "./workshop.ts";

const MADE_UP_ROWS = 60;
const LONGEST_VALUE_BYTES = 65_536;
/** The scratch server may lack the locale in which amounts are written. */
const MONEY_AS_ON_TWINS = statement(`SET LOCAL lc_monetary = "C"`);
const BATCH = { firstRows: 20, mostRows: 500, bytes: 2_000_000 };

/** Copies a sample of one table to the scratch server, a batch at a time. */
export class TableCopy {
  readonly #served: Transaction;
  readonly #session: ScratchSession;
  readonly #table: Relation;
  readonly #workshop: Workshop;
  readonly #columns: readonly Column[];
  readonly #makeUps = new Map<Column, MakeUp | undefined>();
  #position = 0;

  constructor(served: Transaction, session: ScratchSession, table: Relation, workshop: Workshop) {
    this.#served = served;
    this.#session = session;
    this.#table = table;
    this.#workshop = workshop;
    this.#columns = storedColumns(table, workshop.findings);
  }

  async run(mostRows: number): Promise<void> {
    const { policyName } = this.#table;
    const sources = this.#sourcesOf(this.#table);
    const { findings, access } = this.#workshop;
    await this.#addCatchAllPartitions();
    if (sources.length === 0) {
      findings.madeUp.add(`all rows of ${policyName}`);
      return this.#insert([], Array(Math.min(MADE_UP_ROWS, mostRows)).fill([]));
    }
    for (const source of sources) {
      if (source.withholdsRows)
        findings.leave(`rows of ${policyName} that row security withholds`, "they cannot be read");
      const unreadable = this.#columns.filter(({ name }) => !source.columns.get(name)?.isReadable);
      for (const { name } of unreadable) findings.madeUp.add(`${policyName}.${name}`);
      const readable = this.#columns.filter((column) => !unreadable.includes(column));
      for (const rows of this.#kindsOfRow(source)) {
        await readPart(this.#served, source.policyName, async () => {
          await this.#served.send([...access.catalog.path.enter, ...MONEY_AS_ON_TWINS]);
          await this.#copy(readable, rows, Math.ceil(mostRows / sources.length));
        });
      }
    }
  }

  /** A partitioned table is read whole, unless only its partitions may be read, or a cut could miss a listed one. */
  #sourcesOf(relation: Relation): Relation[] {
    const { catalog, disclosure } = this.#workshop.access;
    const isReadable = ({ columns }: Relation): boolean => [...columns.values()].some((column) => column.isReadable);
    if (relation.kind !== "p") return relation.kind === "r" && isReadable(relation) ? [relation] : [];
    const parts = catalog.relationsOf(catalog.lineage.withDescendants(relation.oid)).slice(1);
    const hasListedPart = parts.some(({ policyName }) => disclosure.tables.get(policyName));
    const hasForeignPart = parts.some(({ kind }) => kind === "f");
    if (isReadable(relation) && !((hasListedPart || hasForeignPart) && parts.every(isReadable))) return [relation];
    return parts.filter(({ parents }) => parents.includes(relation.oid)).flatMap((part) => this.#sourcesOf(part));
  }

  /**
   * What follows FROM, for each kind of row that the sample must have. Those are hidden and visible rows or, in a table
   * that a filter consults, the rows that name the caller and the others.
   */
  #kindsOfRow(source: Relation): string[] {
    const { access, reliedOn, variables } = this.#workshop;
    const summed = access.disclosure.tables.items.flatMap(({ summary }) =>
      summary?.input.name === source.policyName ? summary.input : [],
    );
    const filtered = [...access.tablesShowing(source), ...summed].find(({ rows }) => rows !== undefined);
    const both = (alias: string, condition: string): string[] =>
      ["NOT ", ""].map((not) => `${ownRows(source)} ${alias} WHERE ${not}${condition}`);
    if (filtered) {
      const owner = access.catalog.relationOf(filtered);
      return both(owner === source ? "" : `AS ${quoteName(owner.name)}`, filterSql(filtered, this.#workshop));
    }
    const values = Object.values(variables).map(quoteText);
    const consulted = [...(reliedOn.get(source) ?? [])].filter((name) => source.columns.get(name)?.isReadable);
    if (values.length === 0 || consulted.length === 0) return [ownRows(source)];
    return both("", `(ARRAY[${consulted.map((name) => `${quoteName(name)}::text COLLATE "C"`)}] && ARRAY[${values}])`);
  }

  async #copy(columns: readonly Column[], from: string, mostRows: number): Promise<void> {
    const { findings, onProgress } = this.#workshop;
    const text = `SELECT ${columns.map(({ name }) => quoteName(name))} FROM ${from} LIMIT ${mostRows + 1}`;
    await this.#served.send([
      { kind: "parse", text },
      { kind: "bind", portal: "sample" },
    ]);
    for (let left = mostRows, wanted = BATCH.firstRows; ; ) {
      onProgress(`copying ${this.#table.policyName}: ${this.#position} rows`);
      const rows: Row[] = [];
      const onRow = (row: Row): number => rows.push(row);
      await this.#served.send([{ kind: "execute", portal: "sample", rows: wanted, onRow }], LONGEST_VALUE_BYTES);
      await this.#insert(columns, rows.slice(0, left));
      left -= rows.length;
      if (left < 0) findings.cutTables.add(this.#table.policyName);
      if (left < 0 || rows.length < wanted) return;
      const bytes = rows.flat().reduce((sum, value) => sum + (value?.length ?? 0), 1);
      wanted = Math.min(BATCH.mostRows, Math.ceil((rows.length * BATCH.bytes) / bytes));
    }
  }

  /** Makes up the columns that are not `given`, and the values that were too long to read. */
  async #insert(given: readonly Column[], rows: readonly Row[]): Promise<void> {
    const { findings } = this.#workshop;
    const { policyName, sqlName } = this.#table;
    const places = this.#columns.map((column) => [column, given.indexOf(column)] as const);
    const items: Item[] = [];
    for (const row of rows) {
      const position = ++this.#position;
      const values: (string | null)[] = [];
      for (const [column, at] of places) {
        const value = row[at];
        const isTooLong = typeof value === "string" && Buffer.byteLength(value) >= LONGEST_VALUE_BYTES;
        if (isTooLong) findings.madeUp.add(`long values of ${policyName}.${column.name}`);
        values.push(value === undefined || isTooLong ? await this.#madeUp(column, position) : value);
      }
      items.push([position, ...values]);
    }
    const names = [POSITION, ...this.#columns.map(({ name }) => quoteName(name))];
    const types = ["int8", ...this.#columns.map((column) => typeOnScratch(column, findings))];
    const insert = `WITH added AS (INSERT INTO ${sqlName} (${names})
        SELECT ${types.map((type, at) => `(item ->> ${at})::${type}`)} FROM ${ITEMS} RETURNING ${POSITION})
      SELECT array_agg(${POSITION}), NULL::int8[] FROM added`;
    const added = await eachThatFits(this.#session, insert, items);
    if (added.length < items.length)
      findings.notRebuilt(`some rows of ${policyName}`, "the scratch server refused them");
  }

  async #madeUp(column: Column, position: number): Promise<string | null> {
    if (!this.#makeUps.has(column)) {
      this.#makeUps.set(column, await makeUpFor(this.#session, column, typeOnScratch(column, this.#workshop.findings)));
    }
    return this.#makeUps.get(column)?.(position) ?? null;
  }

  /** A made-up key may fit no partition. This fails where there is a default already, or where none is needed. */
  async #addCatchAllPartitions(): Promise<void> {
    const { catalog } = this.#workshop.access;
    for (const { kind, schema, sqlName, oid, storageKey } of catalog.relationsOf(
      catalog.lineage.withDescendants(this.#table.oid),
    )) {
      if (kind !== "p" || storageKey.every((name) => this.#table.columns.get(name ?? "")?.isReadable)) continue;
      await this.#session.refusalOf(`CREATE TABLE ${quoteName(schema)}.private_db_mcp_others_${oid}
        PARTITION OF ${sqlName} DEFAULT WITH (autovacuum_enabled = false)`);
    }
  }
}
