import { randomBytes } from "node:crypto";
import { quoteName, quoteText } from "../../../src/engines/trino/tokens.ts";
import { atEnd } from "../../support/files.ts";
import { type Harness, STANDARD_SPELLING } from "../shared/harness.ts";
import { fromStandardSql } from "./standard-sql.ts";

const AT_ONCE = 8;
/** So that only ANALYZE gives a table statistics. */
const WITHOUT_STATISTICS = "lake.collect_column_statistics_on_write=false";
const PLACES = [..."abcd"];
/** A trillion rows. Recursion stops at ten levels. */
const trillion = (select) =>
  `SELECT ${select(PLACES.map((place) => `${place}.n`).join(" + "))}
    FROM ${PLACES.map((place) => `UNNEST(sequence(1, 1000)) ${place}(n)`).join(", ")}`;

/** A query that the product sends beside the caller's own. */
const IS_ASIDE = "regexp_like(query, '^EXPLAIN|information_schema')";

/** Each database is a schema, read by a user of the same name. */
const schemaOf = (db) => new URL(db).username;

export function trinoHarness(cluster): Harness {
  const run = (db, statements) => cluster.run(statements, { schema: schemaOf(db), session: WITHOUT_STATISTICS });
  const rows = async (db, sql) => (await run(db, sql)).rows;
  async function runStandard(db, sql) {
    const { tables, others } = fromStandardSql(sql, `lake.${schemaOf(db)}`);
    while (tables.length > 0) await Promise.all(tables.splice(0, AT_ONCE).map((table) => run(db, table)));
    await run(db, others);
  }
  const ofProduct = (db, columns, condition) =>
    rows(db, `SELECT ${columns} FROM system.runtime.queries WHERE "user" = '${schemaOf(db)}' AND ${condition}`);
  const unfinished = (db, columns, condition = "TRUE") =>
    ofProduct(db, columns, `state NOT IN ('FINISHED', 'FAILED') AND ${condition}`);
  async function planOf(db, sql) {
    const [[json]] = await rows(db, `EXPLAIN (FORMAT JSON) ${sql}`);
    const shapeOf = ({ name, descriptor: { table, distribution }, children }) => [
      name,
      table,
      distribution,
      children.map(shapeOf),
    ];
    return Object.values(JSON.parse(json.replaceAll(schemaOf(db), ""))).map(shapeOf);
  }

  return {
    async write(sql) {
      const schema = `s${randomBytes(6).toString("hex")}`;
      const db = cluster.addressOf(schema, { user: schema });
      await run(db, `CREATE SCHEMA ${schema}`);
      atEnd(() => run(db, `DROP SCHEMA ${schema} CASCADE`));
      await runStandard(db, sql);
      return db;
    },
    connect: (db) => ({ run: (sql) => runStandard(db, sql), rows: (sql) => rows(db, sql), close() {} }),
    async contents(db) {
      const tables = (await rows(db, "SHOW TABLES")).flat();
      const contents = await Promise.all(tables.map((table) => rows(db, `SELECT * FROM ${quoteName(table)}`)));
      return JSON.stringify([tables, contents.map((each) => each.sort())]);
    },
    lacksConstraints: true,
    lacksNaturalJoin: true,
    shufflesRows: true,
    shownTypes: { int: "integer", text: "varchar" },
    nearestNames: {
      // The file metastore lists a name with any of these as it has escaped it for a folder.
      table: (name) => name.replace(/["'/[\\\]\t\n]/g, "~"),
      // Hive keeps a table's columns as one list with commas, and trims them.
      column: (name) => name.replaceAll(",", ";").replace(/\s$/, "$&."),
    },
    jsonLimits: { longest: 1_000_000, deepestStored: 256 },
    isSlow: true,
    plans: {
      ofOwner: planOf,
      async ofLastCall(db) {
        const [[sql]] = await ofProduct(db, "max_by(query, created)", `NOT ${IS_ASIDE}`);
        return planOf(db, sql);
      },
    },
    workers: {
      list: async (db) => (await unfinished(db, "query_id")).flat(),
      async stateOf(db, id) {
        const [row] = await unfinished(db, IS_ASIDE, `query_id = ${quoteText(id)}`);
        if (!row) return "gone";
        return row[0] ? "idle" : "busy";
      },
      kill: (db, id) =>
        run(db, `CALL system.runtime.kill_query(${quoteText(id)}, 'A drill')`).catch((error) => {
          if (!/^Target query (is not running|not found)/.test(error.message)) throw error;
        }),
    },
    writeModes: { "Hive's files": "" },
    migrations: [
      "ALTER TABLE accounts ADD COLUMN added TEXT",
      "INSERT INTO accounts (owner, added) VALUES ('SECRET', 'SECRET')",
      "CREATE OR REPLACE VIEW copied AS SELECT owner, balance, added, id FROM accounts",
      "ANALYZE accounts",
      "CREATE OR REPLACE VIEW copied AS SELECT id, owner, balance FROM accounts",
      "ALTER TABLE accounts DROP COLUMN added",
    ],
    spelling: {
      ...STANDARD_SPELLING,
      textType: "VARCHAR",
      jsonKey: (column, key) => `json_extract_scalar(${column}, '$.${key}')`,
      catalog: "system.runtime.queries",
      systemFunction: "* FROM TABLE(system.query(query => 'SELECT 1'))",
      infinity: "infinity()",
      blob: "x'00ff'",
      endless: trillion((value) => `sum(${value})`),
      trillionRows: trillion((value) => value),
      numbers: (count) => `SELECT i FROM UNNEST(sequence(1, ${count})) n(i)`,
      page: (limit, offset) => `OFFSET ${offset} LIMIT ${limit}`,
      failsOnParameter: "SELECT CAST(? AS integer)",
      failsOn: (column, word) => `CAST(if(${column} = '${word}', ${column}, '1') AS integer) > 0`,
      listOf: (column) => `array_agg(${column})`,
      analyse: (table) => `ANALYZE ${table}`,
      // A column is found in the innermost query that has it, but a table is looked for among the CTEs first.
      capturable: {
        condition: "listed IN (SELECT sees FROM staff)",
        enclose: (inner) => `WITH staff(sees) AS (SELECT 0) SELECT (${inner})`,
      },
    },
    malformed: {
      queryCount: 200,
      argumentCount: 100,
      queries: [
        "WITH w(x) AS (SELECT \"email\" FROM customers) SELECT transform(ARRAY[x], y -> y || U&'\\0041'), n FROM w, UNNEST(ARRAY[1]) u(n)",
      ],
      // biome-ignore format: a list
      words: [
        "system.runtime.queries", "information_schema.", "lake.", '"$path"', '"customers$partitions"', "TABLE", "LATERAL",
        "TABLESAMPLE BERNOULLI (50)", "FOR VERSION AS OF 1", "MATCH_RECOGNIZE", "current_user", "->", "=>",
      ],
      internals: /127\.0\.0\.1|\bs[0-9a-f]{12}\b|q[0-9a-f]{8}/,
    },
  };
}
