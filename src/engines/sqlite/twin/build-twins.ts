import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { backup, DatabaseSync } from "@photostructure/sqlite";
import type { SourceSchema } from "../../../disclosure/source-schema.ts";
import { ConfigError, messageOf } from "../../../errors.ts";
import type { Scope } from "../../../guard/query.ts";
import type { Twins } from "../../engine.ts";
import { quoteName } from "../dialect.ts";
import { DatabaseFile } from "../file/database-file.ts";
import { type Database, rowsOf } from "../file/driver.ts";
import { provideRegexp } from "../file/regexp.ts";
import { withBorrowedCollation } from "./borrowed-collation.ts";
import { Scrambler } from "./scrambler.ts";
import { thinOut } from "./thin-out.ts";

/** The original is a copy too, so that a write to the owner's file cannot make the two differ. */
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
    await copyDatabase(new DatabaseFile(file), original);
    await withCopy(original, async () => {});
    copyFileSync(original, twin);
    const summary = scope.disclosure.tables.items.find((table) => table.summary);
    const changes = await withCopy(twin, async (database) =>
      summary ? thinOut(database, summary, schema, scope) : new Scrambler(database, schema, scope).run(onProgress),
    );
    return { original, twin, ...changes };
  } catch (error) {
    throw new ConfigError(`${file}: cannot build a twin in ${folder}: ${messageOf(error)}`);
  }
}

/** Opens it as a query would, so that another user's application can still write afterwards. */
async function copyDatabase(file: DatabaseFile, target: string): Promise<void> {
  try {
    const access = file.access(file.stat());
    const before = file.markOfMainFile();
    await withDatabase(new DatabaseSync(file.uri(access), { readOnly: true, timeout: 5000 }), (source) =>
      backup(source, target, { rate: 2 ** 30 }),
    );
    if (access === "unlocked" && (!before || before !== file.markOfMainFile())) {
      throw new Error("it was written to while it was copied. Try again, or run prove as the file's owner");
    }
  } finally {
    file.close();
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

/** Opens a copy for writing, without the triggers and foreign keys that would carry a change on to other rows. */
function withCopy<Result>(file: string, work: (database: Database) => Promise<Result>): Promise<Result> {
  // Not defensive, which would protect an ordinary table that is named like a part of a full-text table.
  const options = { enableForeignKeyConstraints: false, enableDoubleQuotedStringLiterals: true, defensive: false };
  return withDatabase(new DatabaseSync(file, options), async (database) => {
    provideRegexp(database);
    database.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON");
    const entries = rowsOf<{ type: string; name: string }>(database, "SELECT type, name FROM sqlite_schema");
    for (const { type, name } of entries) if (type === "trigger") database.exec(`DROP TRIGGER ${quoteName(name)}`);
    return withBorrowedCollation(database, async () => {
      const result = await work(database);
      // The planner's statistics are a way for hidden values to show, so each copy gets its own.
      if (entries.some(({ name }) => name === "sqlite_stat1")) database.exec("ANALYZE");
      return result;
    });
  });
}
