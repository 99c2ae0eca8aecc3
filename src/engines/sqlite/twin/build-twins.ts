import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { backup, DatabaseSync } from "@photostructure/sqlite";
import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { SourceColumn, SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import { ConfigError, messageOf } from "../../../errors.ts";
import { ignoresValue, type Mask } from "../../../policy/mask.ts";
import type { Scope, Twins } from "../../engine.ts";
import { quoteName, quoteText, sqliteDialect } from "../dialect.ts";
import { type Database, isStatementFault, rowsOf, unguessableName } from "../guard/driver.ts";
import { maskSql } from "../guard/mask-sql.ts";
import { ownerExpression, variableValue } from "../guard/owner-sql.ts";
import { foldCase } from "../tokens.ts";
import { reliedOn } from "./relied-on.ts";
import { type Stored, scramble } from "./scramble.ts";

const HIDE: Mask = { kind: "hide" };

/** Both are copies, so that a writer cannot make them differ. */
export async function buildTwins(
  file: string,
  schema: SourceSchema,
  scope: Scope,
  folder: string,
  onProgress: (step: string) => void,
): Promise<Twins> {
  const [original, twin] = [join(folder, "original.db"), join(folder, "twin.db")];
  try {
    onProgress("copying the database");
    await withDatabase(new DatabaseSync(file, { readOnly: true, timeout: 5000 }), (source) =>
      backup(source, original, { rate: 2 ** 30 }),
    );
    await withCopy(original, async () => {});
    copyFileSync(original, twin);
    const changes = await withCopy(twin, (database) => new Scrambler(database, schema, scope).run(onProgress));
    return { original, twin, ...changes };
  } catch (error) {
    throw new ConfigError(`${file}: cannot build a twin in ${folder}: ${messageOf(error)}`);
  }
}

async function withDatabase<Result>(
  database: Database,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(database);
  } finally {
    database.close();
  }
}

/** Opens a copy for writing, with nothing in it that would carry a change on to other rows. */
function withCopy<Result>(file: string, work: (database: Database) => Promise<Result>): Promise<Result> {
  const options = { enableForeignKeyConstraints: false, enableDoubleQuotedStringLiterals: true };
  return withDatabase(new DatabaseSync(file, options), async (database) => {
    database.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON");
    const entries = rowsOf<{ type: string; name: string }>(database, "SELECT type, name FROM sqlite_schema");
    for (const { type, name } of entries) if (type === "trigger") database.exec(`DROP TRIGGER ${quoteName(name)}`);
    const result = await work(database);
    // The planner's statistics are a way for hidden values to show, so each copy gets its own.
    if (entries.some(({ name }) => name === "sqlite_stat1")) database.exec("ANALYZE");
    return result;
  });
}

/** Changes all that a scope hides, and nothing that it discloses. */
class Scrambler {
  readonly #database: Database;
  readonly #schema: SourceSchema;
  readonly #scope: Scope;
  readonly #reliedOn: ReadonlyMap<string, ReadonlySet<string>>;
  readonly #changes = { changedValues: 0, removedRows: 0, hiddenTables: [] as string[], untouched: [] as string[] };
  #mask = HIDE;

  constructor(database: Database, schema: SourceSchema, scope: Scope) {
    this.#database = database;
    this.#schema = schema;
    this.#scope = scope;
    this.#reliedOn = reliedOn(schema, scope.disclosure);
    const options = { useBigIntArguments: true };
    database.function("scrambled", options, (value: Stored, salt: Stored) => scramble(value, this.#mask, String(salt)));
  }

  async run(onProgress: (step: string) => void): Promise<Omit<Twins, "original" | "twin">> {
    for (const relation of this.#schema.relations) {
      const table = this.#scope.disclosure.tables.find(relation.name);
      if (!table) this.#changes.hiddenTables.push(relation.name);
      if (relation.kind === "virtual") this.#changes.untouched.push(`${relation.name} (a virtual table)`);
      if (relation.kind !== "table") continue;
      const visible = table ? `(${ownerExpression(table.rows ?? "1")} IS TRUE)` : "0";
      if (!table || table.rows !== undefined) this.#removeHiddenRows(relation, visible);
      for (const column of relation.columns.filter(({ generatedFrom }) => !generatedFrom)) {
        onProgress(`scrambling ${relation.name}.${column.name}`);
        // Lets a signal through between two long statements.
        await setImmediate();
        this.#scrambleColumn(relation, table, column, visible);
      }
    }
    this.#database.exec(`CREATE TABLE ${unguessableName()} AS SELECT 'only in the twin' AS value`);
    return this.#changes;
  }

  #removeHiddenRows({ name, sqlName }: SourceRelation, visible: string): void {
    if (this.#reliedOn.has(name))
      this.#changes.untouched.push(`the number of rows in ${name} (a filter or a listed view reads it)`);
    else
      this.#changes.removedRows += this.#change(
        name,
        `DELETE FROM ${sqlName} WHERE NOT ${visible} AND random() % 3 = 0`,
      );
  }

  #scrambleColumn(
    relation: SourceRelation,
    table: DisclosedTable | undefined,
    column: SourceColumn,
    visible: string,
  ): void {
    const mask = table?.columns.find(({ name }) => name === column.name)?.mask;
    const place = `${relation.name}.${column.name}`;
    if (this.#reliedOn.get(relation.name)?.has(foldCase(column.name))) {
      if (mask || !table) this.#changes.untouched.push(`${place} (a filter or a listed view reads it)`);
      return;
    }
    const raw = quoteName(column.name);
    const update = (rows: string, rowMask: Mask, disclosed: readonly string[]): void => {
      // Equal hidden values part ways, unless a view may join on them.
      const salt = rowMask.kind === "redact" ? "''" : `coalesce(${keyOf(relation)}, 0)`;
      const other = ignoresValue(rowMask) ? filledIn(column, salt) : raw;
      const value = `scrambled(${other}, ${salt})`;
      const row = relation.columns.map(
        ({ name }) => `${name === column.name ? value : quoteName(name)} AS ${quoteName(name)}`,
      );
      const staysAlike = disclosed.map(
        (sql) => `quote(${sql}) = (SELECT quote(${sql}) FROM (SELECT ${row}) AS ${relation.sqlName})`,
      );
      const conditions = [rows, `${value} IS NOT ${raw}`, ...staysAlike].join(" AND ");
      this.#mask = rowMask;
      this.#changes.changedValues += this.#change(
        place,
        `UPDATE OR IGNORE ${relation.sqlName} SET ${raw} = ${value} WHERE ${conditions}`,
      );
    };
    const filter = table?.rows === undefined ? [] : [visible];
    if (!table || table.rows !== undefined) update(`NOT ${visible}`, HIDE, filter);
    if (!table || !mask || mask.kind === "pseudonym") return;
    const computed = table.columns.flatMap((each) =>
      each.computed === undefined ? [] : ownerExpression(each.computed),
    );
    const generated = table.columns.flatMap(({ name, generatedFrom, mask: own }) =>
      generatedFrom?.includes(column.name) && own && !ignoresValue(own) ? name : [],
    );
    if (generated.length > 0) this.#changes.untouched.push(`${place} (${generated.join(", ")} shows part of it)`);
    else update(visible, mask, [...filter, ...computed, ...(ignoresValue(mask) ? [] : [maskSql(mask, raw, "")])]);
  }

  /** Returns how many rows changed. */
  #change(place: string, ownerSql: string): number {
    const { sql, names } = sqliteDialect.numberParameters(ownerSql);
    try {
      const values = names.map((name) => variableValue(this.#scope.variables[name] as string));
      return Number(this.#database.prepare(sql).run(...values).changes);
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      this.#changes.untouched.push(`${place} (SQLite refused the change)`);
      return 0;
    }
  }
}

/** Something that tells most rows apart. */
function keyOf({ columns }: SourceRelation): string {
  const key = columns.filter(({ primaryKeyPosition }) => primaryKeyPosition > 0).map(({ name }) => quoteName(name));
  return key.join(" || ") || "_rowid_";
}

/** Whether a hidden value exists is hidden too, so some NULLs get a value. */
function filledIn({ name, affinity }: SourceColumn, salt: string): string {
  const filler = affinity === "TEXT" ? quoteText("filler") : affinity === "BLOB" ? "x'00'" : "0";
  return `coalesce(${quoteName(name)}, iif(unicode(scrambled('a', ${salt})) % 2, ${filler}, NULL))`;
}
