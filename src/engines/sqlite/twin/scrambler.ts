import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { type DisclosedTable, isPublic, ownerSqlOf, tracedReads } from "../../../disclosure/disclosure.ts";
import type { SourceColumn, SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import type { Scope } from "../../../guard/query.ts";
import { KeyRemover } from "../../../masks/key-remover.ts";
import { HIDE, ignoresValue, isExactPseudonym, isPseudonym, keptBy, type Mask, maskSql } from "../../../masks/mask.ts";
import { lengthened, type Stored, scramble, withNewField } from "../../../masks/scramble.ts";
import type { KeptRead, Twins } from "../../engine.ts";
import { maskedViaKeys, mayBeJoined, RELIED_ON } from "../../twin/rules.ts";
import { quoteName } from "../dialect.ts";
import { type Database, isStatementFault } from "../file/driver.ts";
import { MaskFunctions } from "../guard/mask-functions.ts";
import { isJsonbObject, SQLITE_MASKS } from "../guard/mask-sql.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import { bindVariables } from "../guard/variables.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { reliedOn } from "./relied-on.ts";

type Changes = Omit<Twins, "original" | "twin">;

const MASK_FUNCTIONS = new MaskFunctions();

/** A source table, and what the scope makes of it. */
interface Target {
  readonly relation: SourceRelation;
  /** Undefined for a hidden table. */
  readonly table: DisclosedTable | undefined;
  /** SQL that is true for a visible row. */
  readonly visible: string;
}

/** Changes all that a scope hides, and nothing that it discloses. */
export class Scrambler {
  readonly #database: Database;
  readonly #schema: SourceSchema;
  readonly #scope: Scope;
  readonly #reliedOn: ReadonlyMap<string, ReadonlySet<string>>;
  readonly #changes = {
    changedValues: 0,
    removedRows: 0,
    hiddenTables: [] as string[],
    untouched: [] as string[],
    scrambled: [] as string[],
  };
  /** The hidden things that the policy relies on, in listed and denied tables, as the report names them. */
  readonly #keptSecrets = new Set<string>();
  #mask = HIDE;
  #keyRemover = new KeyRemover(HIDE, []);

  constructor(database: Database, schema: SourceSchema, scope: Scope) {
    this.#database = database;
    this.#schema = schema;
    this.#scope = scope;
    this.#reliedOn = reliedOn(schema, scope.disclosure);
    MASK_FUNCTIONS.provide(database, "any key shows which pseudonyms are equal");
    const options = { useBigIntArguments: true };
    database.function("scrambled", options, (value: Stored, salt: Stored) => scramble(value, this.#mask, String(salt)));
    database.function("lengthened", options, (value: Stored, salt: Stored) => longer(value, this.#mask, String(salt)));
    database.function("with_fewer_keys", options, (value: Stored, salt: Stored) =>
      typeof value === "string" ? (this.#keyRemover.withFewerKeys(value, String(salt)) ?? value) : value,
    );
    database.function("digest", (text: string) => createHash("sha256").update(text).digest().readUInt32BE() >>> 8);
  }

  async run(onProgress: (step: string) => void): Promise<Changes> {
    for (const relation of this.#schema.relations) {
      const table = this.#scope.disclosure.tables.find(relation.name);
      if (!table) this.#changes.hiddenTables.push(relation.name);
      if (relation.kind === "virtual") this.#leave(relation.name, "a virtual table");
      if (relation.kind !== "table") continue;
      const target = { relation, table, visible: table ? `(${ownerExpression(table.rows ?? "1")} IS TRUE)` : "0" };
      const mayHideRows = !table || table.rows !== undefined;
      const hasHiddenRows = mayHideRows && this.#hasHiddenRows(target);
      if (hasHiddenRows) this.#removeHiddenRows(target);
      else if (mayHideRows) this.#leave(`hidden rows of ${relation.name}`, "there are none");
      this.#noteKeptSecrets(target, hasHiddenRows);
      for (const column of relation.columns.filter(({ generatedFrom }) => !generatedFrom)) {
        onProgress(`scrambling ${relation.name}.${column.name}`);
        // Lets the process notice, between two long statements, that it should end.
        await setImmediate();
        const mask = table?.columns.find(({ name }) => name === column.name)?.mask;
        if (this.#reliedOn.get(relation.name)?.has(foldCase(column.name))) {
          if (mask || !table) this.#leave(`${relation.name}.${column.name}`, RELIED_ON);
          else if (hasHiddenRows) this.#leave(`${relation.name}.${column.name} in hidden rows`, RELIED_ON);
          continue;
        }
        if (hasHiddenRows) this.#scramble(target, column, undefined);
        if (mask && !isExactPseudonym(mask)) this.#scramble(target, column, mask);
      }
    }
    return { ...this.#changes, readersOfKept: this.#viewsOfKept() };
  }

  #noteKeptSecrets({ relation, table }: Target, hasHiddenRows: boolean): void {
    for (const name of table ? maskedViaKeys(table) : []) this.#keptSecrets.add(`${relation.name}.${name}`);
    const kept = this.#reliedOn.get(relation.name);
    // An unlisted table behind a view is meant to be shown through it.
    if (!kept || !(table || this.#scope.disclosure.restricted.find(relation.name))) return;
    if (hasHiddenRows) this.#keptSecrets.add(`the number of rows in ${relation.name}`);
    for (const { name } of relation.columns.filter(({ name }) => kept.has(foldCase(name)))) {
      const isMasked = table?.columns.some((each) => each.name === name && each.mask);
      if (isMasked || hasHiddenRows) this.#keptSecrets.add(`${relation.name}.${name}`);
    }
  }

  #viewsOfKept(): KeptRead[] {
    return this.#scope.disclosure.tables.items.flatMap((table) => {
      const places = tracedReads(table).flatMap(({ relation, columns }) => [
        ...columns.map((name) => `${relation}.${name}`),
        `the number of rows in ${relation}`,
      ]);
      const reads = places.filter((place) => this.#keptSecrets.has(place));
      return reads.length > 0 ? { kind: "view", name: table.name, reads } : [];
    });
  }

  #hasHiddenRows({ relation, visible }: Target): boolean {
    const probe = `SELECT 1 FROM ${relation.sqlName} WHERE NOT ${visible} LIMIT 1`;
    const { sql, values } = bindVariables(probe, this.#scope.variables);
    try {
      return this.#database.prepare(sql).get(...values) !== undefined;
    } catch (error) {
      // The change then fails too, and is reported.
      if (isStatementFault(error)) return true;
      throw error;
    }
  }

  #removeHiddenRows({ relation: { name, sqlName }, visible }: Target): void {
    const removal = `DELETE FROM ${sqlName} WHERE NOT ${visible} AND random() % 3 = 0`;
    if (this.#reliedOn.has(name)) this.#leave(`the number of rows in ${name}`, RELIED_ON);
    else this.#changes.removedRows += this.#change(name, removal) ?? 0;
  }

  /** In the visible rows, or without a `mask` in the hidden ones. */
  #scramble(target: Target, column: SourceColumn, mask: Mask | undefined): void {
    const { relation, table, visible } = target;
    const raw = quoteName(column.name);
    this.#mask = mask ?? HIDE;
    // The salt makes equal hidden values differ. Redacted ones stay equal, since a view may join on them.
    const salt = mask?.kind === "redact" ? "''" : `coalesce(${keyOf(relation)}, 0)`;
    const changedBy = (change: string, value: string): string =>
      mask?.kind === "json_keys"
        ? `iif(${isJsonbObject(raw)}, jsonb(${change}(json(${raw}), ${salt})), ${change}(${raw}, ${salt}))`
        : `${change}(${value}, ${salt})`;
    const other = changedBy("scrambled", ignoresValue(this.#mask) ? filledIn(column, salt) : raw);

    const derived = table ? derivedFrom(column, table, visible) : [];
    const kept = mask ? [...derived, ...shownSql(mask, raw)] : derived.filter((sql) => sql === visible);
    // A row is changed only if a stand-in for it, with the new value, gives the same results.
    const updateTo = (value: string): string => {
      const typed = column.affinity === "TEXT" ? `CAST(${value} AS TEXT)` : value;
      const standIn = relation.columns.map(
        ({ name }) => `${name === column.name ? typed : quoteName(name)} AS ${quoteName(name)}`,
      );
      const staysAlike = kept.map(
        (sql) => `quote(${sql}) = (SELECT quote(${sql}) FROM (SELECT ${standIn}) AS ${relation.sqlName})`,
      );
      const conditions = [mask ? visible : `NOT ${visible}`, `${value} IS NOT ${raw}`, ...staysAlike];
      return `UPDATE OR IGNORE ${relation.sqlName} SET ${raw} = ${value} WHERE ${conditions.join(" AND ")}`;
    };

    // A stand-in lacks the column's collation and the new generated values, so the real rows are checked afterwards too.
    const shown = table?.columns
      .filter((each) => isPublic(each) && !each.generatedFrom)
      .map(({ name }) => quoteName(name));
    const digests = [...derived, ...(shown ?? []).slice(0, 100)].map((sql) => `quote(${sql})`).join(" || ");
    const witness = `SELECT total(digest(${digests})) AS sum FROM ${relation.sqlName} WHERE ${visible}`;
    const place = `${relation.name}.${column.name}`;
    const apply = (subject: string, value: string): number | undefined =>
      this.#change(subject, updateTo(value), derived.length > 0 ? witness : undefined);
    let changed = apply(place, other);
    // A step of its own, since a computed column may allow only one of the two.
    const keepsLength =
      /INTEGER|REAL/.test(column.affinity ?? "") || mayBeJoined(this.#scope.disclosure, relation.name, column.name);
    if (changed !== undefined && !keepsLength) {
      changed = Math.max(changed, apply(`the length of ${place}`, changedBy("lengthened", raw)) ?? 0);
    }
    const mayHaveKeys = mask?.kind === "json_keys" || (!keepsLength && this.#holdsObjects(relation, raw));
    if (changed !== undefined && mayHaveKeys) {
      this.#keyRemover = new KeyRemover(this.#mask, table ? ownerSqlOf(table).map(({ sql }) => sql) : []);
      changed = Math.max(changed, apply(`the keys of ${place}`, changedBy("with_fewer_keys", raw)) ?? 0);
    }
    // A later round redacts a folded pseudonym, and so changes a value without letters too.
    if (changed === 0 && mask && !isPseudonym(mask)) this.#leave(place, "it has no value that could be changed");
    this.#changes.changedValues += changed ?? 0;
    if (changed) this.#changes.scrambled.push(mask ? place : `hidden rows of ${relation.name}`);
  }

  #holdsObjects({ sqlName }: SourceRelation, raw: string): boolean {
    return this.#database.prepare(`SELECT 1 FROM ${sqlName} WHERE ${raw} GLOB '{*' LIMIT 1`).get() !== undefined;
  }

  /** Returns how many rows changed. Undoes and reports a change that fails, or alters the result of `witness`. */
  #change(place: string, sql: string, witness = "SELECT 0 AS sum"): number | undefined {
    const database = this.#database;
    const change = bindVariables(sql, this.#scope.variables);
    const look = bindVariables(witness, this.#scope.variables);
    const observe = (): number => database.prepare(look.sql).get(...look.values).sum;
    database.exec("BEGIN");
    try {
      const before = observe();
      const { changes } = database.prepare(change.sql).run(...change.values);
      if (observe() === before) {
        database.exec("COMMIT");
        return Number(changes);
      }
      this.#leave(place, "the policy shows something that is derived from it");
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      this.#leave(place, "SQLite refused the change");
    }
    database.exec("ROLLBACK");
    return undefined;
  }

  #leave(place: string, reason: string): void {
    this.#changes.untouched.push(`${place} (${reason})`);
  }
}

function longer(value: Stored, mask: Mask, salt: string): Stored {
  if (value instanceof Uint8Array) return Buffer.concat([value, Buffer.of(0)]);
  if (typeof value !== "string") return value;
  const { foldedText, prose } = keptBy(mask);
  return (foldedText || prose ? undefined : withNewField(value, salt)) ?? lengthened(value, mask, salt);
}

/** What the policy means to show of a column, other than through its own mask. A public generated column is not meant. */
function derivedFrom(source: SourceColumn, table: DisclosedTable, visible: string): string[] {
  const generated = table.columns.filter(({ generatedFrom }) => generatedFrom?.includes(source.name));
  const names = [source, ...generated].map(({ name }) => foldCase(name));
  const ownerSql = [visible, ...table.columns.flatMap(({ computed }) => (computed ? ownerExpression(computed) : []))];
  const masked = generated.flatMap(({ name, mask }) => shownSql(mask, quoteName(name)));
  const reading = ownerSql.filter((sql) => names.some((name) => possibleNames(tokenize(sql)).has(name)));
  return [...reading, ...masked];
}

/** SQL for what a mask shows of a value, if anything. An exact pseudonym stays the same only if the value does. */
function shownSql(mask: Mask | undefined, raw: string): string[] {
  if (!mask || ignoresValue(mask)) return [];
  return [isExactPseudonym(mask) ? raw : maskSql(SQLITE_MASKS, mask, { raw, functions: MASK_FUNCTIONS })];
}

/** Something that tells most rows apart. */
function keyOf({ columns }: SourceRelation): string {
  const key = columns.filter(({ primaryKeyPosition }) => primaryKeyPosition > 0).map(({ name }) => quoteName(name));
  return key.join(" || ") || "_rowid_";
}

/** Whether a hidden value exists is hidden too, so some NULLs get a value. */
function filledIn({ name, affinity }: SourceColumn, salt: string): string {
  const filler = affinity === "TEXT" ? "'filler'" : affinity === "BLOB" ? "x'00'" : "0";
  return `coalesce(${quoteName(name)}, iif(unicode(scrambled('a', ${salt})) % 2, ${filler}, NULL))`;
}
