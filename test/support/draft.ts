import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "./command.ts";
import { tempFolder, writeSqlite } from "./files.ts";

/** Runs `init --json` on a new SQLite file made by `sql`, and gives what it printed and ways to look at the policy. */
export async function draftOf(sql, ...args) {
  const cwd = tempFolder();
  const db = writeSqlite(sql, join(cwd, "data.db"));
  const { status, stdout, stderr } = await run(["init", "--db", db, "--json", ...args], { cwd });
  if (status !== 0) throw new Error(stderr);
  const printed = JSON.parse(stdout);
  return {
    ...printed,
    cwd,
    read: () => readFileSync(printed.policy, "utf8"),
    referenceOf: (name) => printed.references.find(({ table, column }) => `${table}.${column}` === name),
    check: () => checked(printed.policy),
    migrate(migration) {
      writeSqlite(migration, db);
      return run(["init", "--update", "--policy", printed.policy]);
    },
  };
}

/** The top level's warnings and tables, and what each `table.column` shows, as `check` has them. */
export async function checked(policy, env) {
  const { status, stdout, stderr } = await run(["check", "--policy", policy, "--json"], { env });
  if (status !== 0) throw new Error(stderr);
  const [{ tables, warnings }] = JSON.parse(stdout).roles;
  const shows = tables.flatMap(({ name, columns }) => columns.map((each) => [`${name}.${each.name}`, each.shows]));
  return { warnings, tables: tables.map(({ name }) => name), shows: Object.fromEntries(shows) };
}

/** Fills `table` with `count` rows. `values` may use the row's number, `i`. */
export const rows = (table, count, values) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
   INSERT INTO ${table} SELECT ${values} FROM n;`;
