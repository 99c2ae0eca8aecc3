import { type DisclosedTable, ownerSqlOf } from "../../../disclosure/disclosure.ts";
import { HIDE, ignoresValue, isExactPseudonym, isPseudonym, type Mask, maskSql } from "../../../masks/mask.ts";
import { maskedViaKeys, mayBeJoined, RELIED_ON } from "../../twin/rules.ts";
import { POSTGRES_MASKS, pseudonymInput } from "../guard/mask-sql.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import { quoteName, quoteText } from "../names.ts";
import type { Column, Relation } from "../schema/catalog.ts";
import { scalarOf } from "../schema/types.ts";
import { eachThatFits, ITEMS, type Item } from "./each-that-fits.ts";
import { makeUpFor } from "./made-up.ts";
import { type Cell, guessesFor, type Subject } from "./other-values.ts";
import { Refused, type ScratchSession } from "./scratch-session.ts";
import { storedColumns, typeOnScratch } from "./stored-columns.ts";
import { filterSql, ownerSql, ownRows, POSITION, type Workshop } from "./workshop.ts";

const BATCH_ROWS = 500;
const UNIQUE_COLUMNS = `SELECT attname FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute
  ON attrelid = indrelid AND attnum = ANY (indkey) WHERE indisunique AND indrelid = $1::regclass`;

/** Changes all that the scope hides in one table of the twin, and nothing that it discloses. */
export class Scrambler {
  readonly #session: ScratchSession;
  readonly #table: Relation;
  readonly #workshop: Workshop;
  /** The table and its partitions. */
  readonly #parts: readonly Relation[];
  /** The disclosed tables that show some of its rows: itself, its parents and its partitions. */
  readonly #showing: readonly DisclosedTable[];

  constructor(session: ScratchSession, table: Relation, workshop: Workshop) {
    const { access } = workshop;
    const { catalog } = access;
    this.#session = session;
    this.#table = table;
    this.#workshop = workshop;
    this.#parts = table.kind === "p" ? catalog.relationsOf(catalog.lineage.withDescendants(table.oid)) : [table];
    this.#showing = [...new Set(this.#parts.flatMap((part) => access.tablesShowing(part)))];
  }

  /** Returns the positions of the hidden rows to remove. That is left for later, since the planner must not notice. */
  async run(): Promise<number[]> {
    try {
      return await this.#scrambleAll();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      const { findings, access } = this.#workshop;
      findings.leave(this.#table.policyName, `its filter fails on the copy, with ${error.message}`);
      for (const table of this.#showing) findings.untested.add(access.catalog.relationOf(table));
      return [];
    }
  }

  async #scrambleAll(): Promise<number[]> {
    const { findings, reliedOn, onProgress, access } = this.#workshop;
    const { policyName, sqlName } = this.#table;
    const isVisible = this.#showing.map((table) => this.#over(table, filterSql(table, this.#workshop))).join(" OR ");
    const positions = async (test: string): Promise<number[]> => {
      const sql = `SELECT ${POSITION} FROM ${ownRows(this.#table)} WHERE (${isVisible || "false"}) ${test} ORDER BY 1`;
      return (await this.#session.list(sql)).map(Number);
    };
    const [visible, hidden] = [await positions("IS TRUE"), await positions("IS NOT TRUE")];
    if (hidden.length === 0 && (this.#showing.length === 0 || this.#showing.some(({ rows }) => rows !== undefined))) {
      const isWhole = !findings.cutTables.has(policyName);
      findings.leave(`hidden rows of ${policyName}`, isWhole ? "there are none" : "the sample has none");
    }

    this.#noteKeptSecrets(hidden.length > 0);

    const unique = await this.#session.list(UNIQUE_COLUMNS, [sqlName]);
    const written = this.#showing.flatMap(ownerSqlOf).map(({ sql }) => sql);
    for (const column of storedColumns(this.#table, findings)) {
      const place = `${policyName}.${column.name}`;
      const masks = this.#showing
        .flatMap(({ columns }) => columns.filter(({ name }) => name === column.name))
        .map(({ mask }) => mask);
      const isShown = masks.some((mask) => !mask || isExactPseudonym(mask));
      const isPartitionKey = this.#parts.some(
        ({ kind, storageKey }) => kind === "p" && storageKey.includes(column.name),
      );
      if (reliedOn.get(this.#table)?.has(column.name)) {
        if (!masks.includes(undefined)) findings.leave(place, RELIED_ON);
        else if (hidden.length > 0) findings.leave(`${place} in hidden rows`, RELIED_ON);
        continue;
      }
      if (isShown && hidden.length === 0) continue;
      onProgress(`scrambling ${place}`);
      const makeUp = await makeUpFor(this.#session, column, typeOnScratch(column, findings));
      const base = findings.plainColumns.has(column) ? "text" : scalarOf(column.type);
      const keepsLength = this.#showing.some(({ name }) => mayBeJoined(access.disclosure, name, column.name));
      const isUnique = unique.includes(column.name);
      const subject = { column, base, makeUp, isPartitionKey, keepsLength, isUnique, ownerSql: written };
      const inHidden = await this.#scramble(
        { ...subject, mask: HIDE, mayFillNull: !isShown && !masks.some(isPseudonym) },
        hidden,
      );
      const mask = masks.find((each) => each && !ignoresValue(each)) ?? HIDE;
      const inVisible = isShown
        ? 0
        : await this.#scramble({ ...subject, mask, mayFillNull: ignoresValue(mask) }, visible);
      // A later round redacts a folded pseudonym, and so changes a value without letters too.
      if (!isShown && !isPseudonym(mask) && (this.#showing.length > 0 ? inVisible : inHidden) === 0) {
        findings.leave(place, "it has no value that could be changed");
      }
      if (inVisible > 0) findings.scrambled.add(place);
      if (inHidden > 0) findings.scrambled.add(`hidden rows of ${policyName}`);
      findings.changedValues += inHidden + inVisible;
    }
    if (hidden.length > 0 && !findings.scrambled.has(`hidden rows of ${policyName}`)) {
      findings.leave(`values in hidden rows of ${policyName}`, "none could be changed");
    }
    if (!reliedOn.has(this.#table)) return hidden.filter((_, rank) => rank % 3 === 0);
    if (hidden.length > 0) findings.leave(`the number of rows in ${policyName}`, RELIED_ON);
    return [];
  }

  #noteKeptSecrets(hasHiddenRows: boolean): void {
    const { findings, reliedOn, access } = this.#workshop;
    const kept = reliedOn.get(this.#table);
    const isDenied = this.#parts.some(({ policyName }) => access.disclosure.restricted.get(policyName));
    // An unlisted table behind a view is meant to be shown through it.
    if (!(this.#showing.length > 0 || isDenied)) return;
    const isMasked = (name: string): boolean =>
      this.#showing.some(({ columns }) => columns.some((each) => each.name === name && each.mask));
    const secret = [...(kept ?? [])].filter((name) => hasHiddenRows || isMasked(name));
    const columns = [...new Set([...secret, ...this.#showing.flatMap(maskedViaKeys)])];
    findings.keptSecrets.set(this.#table, { columns, hasHiddenRows: hasHiddenRows && kept !== undefined });
  }

  /** Returns how many values changed. */
  async #scramble(subject: Subject, positions: readonly number[]): Promise<number> {
    const change = this.#changeSql(subject.column);
    const guesses = new Set(guessesFor(subject));
    const batches = Math.ceil(positions.length / BATCH_ROWS);
    let count = 0;
    for (let batch = 0; batch < batches; batch++) {
      // Each batch is spread over the whole table, so that its rows come from every partition.
      const ranks = Array.from({ length: BATCH_ROWS }, (_, at) => batch + at * batches).filter(
        (rank) => rank < positions.length,
      );
      let cells = await this.#read(subject.column, ranks, positions);
      for (const guess of guesses) {
        const items = cells.flatMap((cell): Item[] => {
          const other = guess(cell);
          return other === undefined || other === cell.value ? [] : [[cell.position, other]];
        });
        const changed = new Set(await eachThatFits(this.#session, change, items));
        // Failing row by row is slow.
        if (changed.size === 0 && items.length > BATCH_ROWS / 10) guesses.delete(guess);
        cells = cells.filter(({ position }) => !changed.has(position));
        count += changed.size;
      }
    }
    return count;
  }

  async #read({ name }: Column, ranks: readonly number[], positions: readonly number[]): Promise<Cell[]> {
    const rows = await this.#session.run(
      `SELECT ${POSITION}, ${quoteName(name)} FROM ${ownRows(this.#table)} WHERE ${POSITION} = ANY ($1) ORDER BY 1`,
      [`{${ranks.map((rank) => positions[rank])}}`],
    );
    // Odd, so that values which take turns change too.
    const shift = 2 * Math.floor(rows.length / 4) + 1;
    return rows.map(([position, value = null], at) => ({
      position: Number(position),
      rank: ranks[at] as number,
      value,
      neighbour: rows[(at + shift) % rows.length]?.[1] ?? null,
    }));
  }

  /** For `eachThatFits`. A row's change is undone if it alters what the policy shows, or comes to nothing. */
  #changeSql(column: Column): string {
    const rows = ownRows(this.#table);
    const stored = `ROW(${quoteName(column.name)})::text COLLATE "C"`;
    const shown = `ROW(${this.#showing.map((table) => this.#shownSql(table, column))})::text COLLATE "C"`;
    // These names are in scope of the owner's SQL, so they must be none of its own.
    const [at, fresh, old, before] = ["at", "fresh", "old", "before"].map((name) => `${POSITION}_${name}`);
    return `WITH changed AS (
        UPDATE ${rows} SET ${quoteName(column.name)} = ${fresh}::${typeOnScratch(column, this.#workshop.findings)}
        FROM (SELECT ${at}, ${fresh}, ${stored} AS ${old}, ${shown} AS ${before} FROM ${rows},
          (SELECT (item ->> 0)::int8 AS ${at}, item ->> 1 AS ${fresh} FROM ${ITEMS}) ${at} WHERE ${at} = ${POSITION}) ${old}
        WHERE ${POSITION} = ${at} RETURNING ${at} AS position, ${shown} = ${before} AND ${stored} <> ${old} AS is_wanted)
      SELECT array_agg(position), array_agg(position) FILTER (WHERE NOT is_wanted) FROM changed`;
  }

  /** What `table` is meant to show of a row, as far as that may depend on `column`. A public generated column is not meant. */
  #shownSql(table: DisclosedTable, column: Column): string {
    const { catalog } = this.#workshop.access;
    const relation = catalog.relationOf(table);
    const affected = table.columns.filter(
      ({ name, generatedFrom }) => name === column.name || generatedFrom?.includes(column.name),
    );
    const isAffected = (written: string): boolean => {
      const { names } = ownerExpression(written, relation, catalog);
      return names.has("*") || affected.some(({ name }) => names.has(name));
    };
    const computed = table.columns.flatMap(({ computed }) =>
      computed && isAffected(computed) ? ownerSql(computed, table, this.#workshop) : [],
    );
    const masked = affected.flatMap(({ name, mask }) =>
      throughMask(mask, relation.columns.get(name) as Column, catalog.encoding),
    );
    return this.#over(
      table,
      `CASE WHEN ${filterSql(table, this.#workshop)} THEN ROW(${[...computed, ...masked]})::text END`,
    );
  }

  /** Makes SQL that was written for `table` work on a row of this one. It is NULL for a row outside `table`. */
  #over(table: DisclosedTable, sql: string): string {
    const relation = this.#workshop.access.catalog.relationOf(table);
    if (relation === this.#table) return sql;
    const renamed = `(SELECT ${sql} FROM (SELECT ${quoteName(this.#table.name)}.*) AS ${quoteName(relation.name)})`;
    if (!relation.isPartition) return renamed;
    const leaves = `SELECT relid FROM pg_catalog.pg_partition_tree(${quoteText(relation.sqlName)})`;
    return `CASE WHEN tableoid IN (${leaves}) THEN ${renamed} END`;
  }
}

/** SQL for what a mask shows of a value, if anything. A pseudonym stays the same only if what it is made of does. */
function throughMask(mask: Mask | undefined, { name, type }: Column, encoding: string): string[] {
  if (!mask || ignoresValue(mask)) return [];
  const column = { raw: quoteName(name), type, encoding, pads: () => [] };
  if (isExactPseudonym(mask)) return [column.raw];
  return [mask.kind === "pseudonym" ? pseudonymInput(column, mask.setting) : maskSql(POSTGRES_MASKS, mask, column)];
}
