import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { interleave, milliseconds, privateMegabytes } from "../measure.ts";
import { startOurs } from "../servers.ts";

export default async function ({ folder, scale, report }) {
  const names = Array.from({ length: 500 * scale }, (_, at) => `table_${at}`);
  const db = join(folder, "many-tables.db");
  const database = new DatabaseSync(db);
  const columns =
    "id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES table_0, email TEXT UNIQUE, status TEXT, amount REAL";
  database.exec(`BEGIN; ${names.map((name) => `CREATE TABLE ${name} (${columns});`).join("")} COMMIT`);
  database.close();
  const rule = { public_columns: ["id", "parent_id", "status", "amount"], masks: { email: "redact" } };

  let ours;
  const launch = async () => {
    ours = await startOurs(folder, db, { tables: Object.fromEntries(names.map((name) => [name, rule])) });
    await ours.query("SELECT * FROM table_0");
  };
  report(`${names.length} tables: launch to first answer`, await milliseconds(launch), "ms");
  const times = await interleave(
    {
      "a query on a table not used before": (round) => ours.query(`SELECT * FROM ${names[round]} WHERE id = 1`),
      "a query on a table used before": (round) => ours.query(`SELECT * FROM table_0 WHERE id = ${round}`),
      "the schema's index": () => ours.call("inspect_schema", {}),
      "one table's details": (round) => ours.call("inspect_schema", { tables: [names[round]] }),
    },
    { rounds: 200 },
  );
  for (const [label, time] of Object.entries(times)) report(label, time, "ms");
  report("private memory", privateMegabytes(ours.pid), "MB");
  await ours.close();
}
