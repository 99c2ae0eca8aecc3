import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { measureCommand } from "../command.ts";
import { savePolicy } from "../servers.ts";

const MOST_SECONDS = 10;
const TABLES = {
  customers: {
    public_columns: ["id", "company", "city", "status", "remark", "created_at"],
    masks: { first_name: "hide", last_name: "hide", email: "pseudonym", phone: "hide" },
  },
};

// biome-ignore format: a table
const HOSTILE = ["a", "a ", "a@", "a@aaaa ", "a@a.", "@.", "4111 ", "4", "sk-", "eyJ.", "://a:@", "?key=&", "$a$", "AB12 ", "de12 ", '["\\', "王", "\u0301"];

/** One of some texts of equal length, chosen by `number`. Both engines read this SQL. */
const oneOf = (texts, number) =>
  `rtrim(substr('${texts.map((text) => text.padEnd(50)).join("")}', CAST(1 + 50 * ((${number}) % ${texts.length}) AS int), 50))`;
const SYLLABLES = "al be cor da el fi gan hal is jo ka lun mi nor os ra sen tu vik wen yo".split(" ");
const word = (number, syllables) =>
  Array.from({ length: syllables }, (_, at) => oneOf(SYLLABLES, `(${number}) / ${SYLLABLES.length ** at}`)).join(
    " || ",
  );
const REMARKS = [
  "Prefers delivery in the morning, at the side door",
  "Asked for a copy of the invoice for order",
  "Moved to the yearly plan after the trial",
  "Parcel came back, and was sent again as",
];

/** One row in a thousand is a sole trader, and one status near the end is an e-mail address. */
const rowsFrom = (numbers, rows) => `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, email TEXT, phone TEXT,
    company TEXT, city TEXT, status TEXT, remark TEXT, created_at TEXT);
  INSERT INTO customers SELECT i, first_name, last_name, first_name || '.' || last_name || i || '@example.org',
    '+44 7' || (100000000 + i * 7919 % 899999999),
    CASE WHEN i % 1000 = 0 THEN upper(first_name || ' ' || last_name) || ' Plumbing'
      ELSE 'Z' || ${word("i * 31", 3)} || ' ' || ${oneOf(["Trading Ltd", "Logistics GmbH", "and Partners"], "i")} END,
    ${oneOf(["Leeds", "Lyon", "Hamburg", "New York", "Porto", "San Jose", "Austin"], "i")},
    CASE WHEN i = ${rows - 1234} THEN 'ask jo@example.com' ELSE ${oneOf(["active", "active", "paused", "closed"], "i")} END,
    ${oneOf(REMARKS, "i / 7")} || ' ' || i * 13 % 99991,
    '2024-0' || (1 + i % 9) || '-' || (10 + i % 19) || ' ' || (10 + i % 13) || ':' || (10 + i % 47) || ':' || (10 + i % 43)
  FROM (SELECT i, ${word("i * 101", 3)} AS first_name, ${word("i * 104729 % 999983", 4)} AS last_name
    FROM ${numbers} LIMIT ${rows}) AS people`;

export default async function ({ folder, scale, report }) {
  const rows = 1_000_000 * scale;
  const measure = async (engine, database) => {
    const { time, megabytes, result } = await scan(savePolicy(folder, { database, tables: TABLES }));
    const [{ findings, read, unread }] = result.databases;
    const found = findings.map((finding) => `${finding.id} ${finding.rows}`).join();
    const expected = `customers.company=customers.first_name+last_name ${rows / 1000},customers.status=email 1`;
    if (found !== expected || read.rows !== rows || unread.length > 0) throw new Error(`The scan gave: ${found}`);
    const target = { atMost: scale === 1 ? MOST_SECONDS : undefined, detail: `passes: ${read.passes}` };
    report(`check --scan of ${rows} rows on ${engine}`, time / 1000, "s", target);
    report(`check --scan on ${engine}: private memory`, megabytes, "MB");
  };

  const file = join(folder, "scan.db");
  const sqlite = new DatabaseSync(file);
  const counting = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n)";
  sqlite.exec(`PRAGMA synchronous = OFF; ${rowsFrom(counting, rows)}`);
  sqlite.close();
  await measure("SQLite", file);

  const [short, long] = [await slowestText(folder, 100_000), await slowestText(folder, 1_000_000)];
  report("the slowest hostile cell of 1,000,000 characters", long.time, "ms", { detail: JSON.stringify(long.unit) });
  report("the slowest of a tenth of that length", short.time, "ms", { detail: JSON.stringify(short.unit) });

  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { shared_buffers: "512MB", autovacuum: "off" } });
  try {
    const url = await cluster.database(rowsFrom(`generate_series(1::int8, ${rows}) i`, rows));
    await runSql(url, "VACUUM ANALYZE");
    await measure("PostgreSQL", url);
  } finally {
    await cluster.remove();
  }
}

/** Each text repeats one unit, and a hidden value starts as it does. The time is without that of a scan of no text. */
async function slowestText(folder, length) {
  const timeOf = async (unit, at) => {
    const file = join(folder, `hostile-${length}-${at}.db`);
    const sqlite = new DatabaseSync(file);
    sqlite.exec("CREATE TABLE t (shown, secret)");
    const text = unit.repeat(length).slice(0, length);
    sqlite.prepare("INSERT INTO t VALUES (?, ?)").run(text, `${text.slice(0, 40)} end`);
    sqlite.close();
    return (await scan(savePolicy(folder, { database: file, tables: { t: { public_columns: ["shown"] } } }))).time;
  };
  const idle = await timeOf("", "none");
  let slowest = { time: 0 };
  for (const [at, unit] of HOSTILE.entries()) {
    const time = (await timeOf(unit, at)) - idle;
    if (time > slowest.time) slowest = { time, unit };
  }
  return slowest;
}

async function scan(policy) {
  let printed = "";
  const measured = await measureCommand(["check", "--scan", "--json", "--policy", policy], (chunk) => {
    printed += chunk;
  });
  return { ...measured, result: JSON.parse(printed) };
}
