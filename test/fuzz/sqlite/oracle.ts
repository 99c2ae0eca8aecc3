// Plain SQLite on a database that holds only the disclosed rows and masked values. It shares only REGEXP with the product:
// the owner's SQL runs by itself on the source, and the masks are written here from the manual.
import { createHmac } from "node:crypto";
import { DatabaseSync } from "@photostructure/sqlite";
import { provideRegexp } from "../../../src/engines/sqlite/file/regexp.ts";
import { PSEUDONYM_KEY } from "../run-twins.ts";
import { withoutVariables } from "./owner-sql.ts";

const onText = (mask) => (value, setting) => (typeof value === "string" ? mask(value, setting) : null);

/** As far as the fuzzer's values go. Without a `type`, a masked column has no affinity. */
const MASKS = {
  hide: { apply: () => null },
  constant: { apply: (_, constant) => (typeof constant === "number" ? BigInt(constant) : constant) },
  redact: { type: "TEXT", apply: (value) => (value === null ? null : "***") },
  pseudonym: {
    type: "TEXT",
    apply(value, form) {
      const text = form === "folded" ? String(value).trim().toLowerCase() : String(value);
      return createHmac("sha256", PSEUDONYM_KEY).update(text).digest("hex").slice(0, 16);
    },
  },
  scrub: {
    type: "TEXT",
    apply: onText((text) =>
      text
        .replace(/https:\S+/, "[url]")
        .replace(/\S+@\S+/, "[email]")
        .replace(/10\.0\.\S+/, "[ip]")
        .replace(/\d{3}[- ]?\d{4,}/, "[number]"),
    ),
  },
  json_keys: { type: "TEXT", apply: onText(planAndCountryOf) },
  keep_first: { type: "TEXT", apply: onText((text, kept) => `${text.length > kept ? text.slice(0, kept) : ""}***`) },
  keep_last: { type: "TEXT", apply: onText((text, kept) => `***${text.length > kept ? text.slice(-kept) : ""}`) },
  email_domain: {
    type: "TEXT",
    apply: onText((text) => (/^\w+@[\w.]+$/.test(text) ? text.replace(/^\w+/, "***") : null)),
  },
  date: { type: "TEXT", apply: onText(firstDayOf) },
  bucket: {
    type: "NUMERIC",
    apply(value, width) {
      const isNumber = !(value instanceof Uint8Array) && /^-?\d+(\.\d+)?$/.test(String(value));
      return isNumber ? BigInt(Math.floor(Number(value) / width) * width) : null;
    },
  },
};

function planAndCountryOf(text) {
  if (!text.startsWith('{"')) return null;
  const { plan, billing } = JSON.parse(text);
  return JSON.stringify({ plan, billing: billing?.country === undefined ? undefined : { country: billing.country } });
}

function firstDayOf(text, period) {
  const [date, year, month, day] = /^(\d{4})-(\d\d)-(\d\d)/.exec(text) ?? [];
  if (!date || new Date(Date.UTC(year, month - 1, day)).getUTCDate() !== Number(day)) return null;
  return { year: `${year}-01-01`, month: `${year}-${month}-01`, day: date }[period];
}

/** Throws if the twins disclose different rows, which would be the fuzzer's mistake. */
export function openOracle(twins, relations) {
  const [database, other] = twins.map((file) => disclosedDatabase(file, relations));
  for (const relation of relations) {
    if (contentsOf(database, relation) !== contentsOf(other, relation)) {
      throw new Error(`The twins disclose different rows of ${relation.name}: ${relation.sql[0]}`);
    }
  }
  other.close();
  return {
    ask: (sql, parameters) => ask(database, sql, parameters),
    /** For a search of a wholly public table, whose index no copy would have. */
    askSource(sql, parameters) {
      const source = new DatabaseSync(twins[0], { readOnly: true });
      const answer = ask(source, sql, parameters);
      source.close();
      return answer;
    },
    close: () => database.close(),
  };
}

function contentsOf(database, { name, columns, computed }) {
  const row = [...columns, ...computed].map((column) => `quote(${column.name})`).join(" || ',' || ");
  return database.prepare(`SELECT group_concat(${row}, ';' ORDER BY ${row}) AS rows FROM ${name}`).get().rows;
}

function disclosedDatabase(file, relations) {
  const database = new DatabaseSync(":memory:", { enableDoubleQuotedStringLiterals: true });
  provideRegexp(database);
  database.function("masked", { useBigIntArguments: true }, (value, kind, setting) =>
    MASKS[kind].apply(value, JSON.parse(setting)),
  );
  database.prepare("ATTACH ? AS source").run(file);
  const views = relations.map((relation) => copyDisclosed(database, relation));
  database.exec(`DETACH source; ${views.join(";")}`);
  return database;
}

/** Returns the view to put over the copy: only an expression, such as `+c`, can be without an affinity. */
function copyDisclosed(database, { name, columns, computed, filter }) {
  const fields = [...columns.map(disclosedColumn), ...computed];
  const copy = `"disclosed ${name}"`;
  database.exec(`
    CREATE TABLE ${copy} (${fields.map(({ name, type = "", collation = "BINARY" }) => `${name} ${type} COLLATE ${collation}`)});
    INSERT INTO ${copy} SELECT ${fields.map(({ sql }) => sql)} FROM ${name} WHERE ${withoutVariables(filter ?? "1")}`);
  const items = fields.map(({ name, type }) => `${type === undefined ? "+" : ""}${name} AS ${name}`);
  return `CREATE VIEW ${name} AS SELECT ${items} FROM ${copy}`;
}

function disclosedColumn({ name, type, collation, secret }) {
  if (!secret) return { name, type, collation, sql: name };
  const { mask = "hide" } = secret;
  const [kind, setting] = typeof mask === "string" ? [mask, null] : Object.entries(mask)[0];
  const settingSql = `'${JSON.stringify(setting).replaceAll("'", "''")}'`;
  return { name, type: MASKS[kind].type, sql: `masked(${name}, '${kind}', ${settingSql})` };
}

function ask(database, sql, parameters) {
  let statement;
  try {
    statement = database.prepare(sql);
    statement.setReturnArrays(true);
    statement.setReadBigInts(true);
    const values = parameters.map((value) =>
      typeof value === "boolean" || Number.isInteger(value) ? BigInt(value) : value,
    );
    const rows = statement.all(...values).map((row) => row.map(asInReply));
    return { columns: statement.columns().map(({ name }) => name), rows };
  } catch (error) {
    if (error.code !== "ERR_SQLITE_ERROR") throw error;
    return { failed: statement ? "run" : "compile", message: error.message };
  }
}

function asInReply(value) {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString("hex")}'`;
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
