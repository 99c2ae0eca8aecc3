import { runSql } from "../support/postgres-cluster.ts";
import { HIDDEN_ROW_MARK, queryMaker } from "./postgres-queries.ts";

const FILTERS = [
  "tenant = :tenant",
  "tenant IN (SELECT tenant FROM grants WHERE who = :who)",
  "EXISTS (SELECT 1 FROM grants g WHERE g.who = :who AND g.tenant = $TABLE.tenant)",
];

/** For each mask: the column's type, the kind of value a query sees, and two stored values that it makes alike. */
// biome-ignore format: a table
const SECRETS = [
  ["hide", "text", "text", (r) => () => `'${r.letters(3)}'`],
  ["hide", "int", "int", (r) => () => r.below(1000)],
  [{ constant: "x" }, "text", "text", (r) => () => `'${r.letters(r.below(9))}'`],
  ["redact", "text", "text", (r) => r.chance(20) ? () => "NULL" : () => `'${r.letters(3)}'`],
  ["pseudonym", "text", "text", (r, same = r.pick("abc")) => () => `'${same}'`],
  [{ keep_first: 1 }, "varchar(20)", "text", (r, same = r.pick("ab")) => () => `'${same}${r.letters(r.between(1, 9))}'`],
  [{ keep_last: 1 }, "text", "text", (r, same = r.pick("ab")) => () => `'${r.letters(r.between(1, 9))}${same}'`],
  ["email_domain", "text", "text", (r, same = r.pick(["@x.org", "@y.org", ""])) => () => `'${r.letters(3)}${same}'`],
  [{ date: "year" }, "text", "text", (r, same = r.between(2020, 2022)) => () => `'${same}-0${r.between(1, 9)}-11'`],
  [{ date: "month" }, "timestamp", "other", (r, same = r.between(1, 3)) => () => `'2024-0${same}-${r.between(10, 28)} 10:00'`],
  [{ bucket: 2 }, "int", "int", (r, same = r.below(3)) => () => same * 2 + r.below(2)],
  [{ bucket: 2 }, "numeric", "other", (r, same = r.below(3)) => () => `${same * 2}.${r.below(10 ** r.between(1, 4))}`],
];

/** Two databases of a running cluster. Only the second has rows that a filter hides, so the first needs no filter. */
export async function postgresFlavour(cluster) {
  const twins = [await cluster.database(), await cluster.database()];
  return { twins, build: (random) => buildWorld(random, twins) };
}

async function buildWorld(random, twins) {
  const tables = random.many(2, 3, (at) => drawTable(random, `t${at}`));
  const views = tables.flatMap((table) => (random.chance(35) ? drawView(table) : []));
  const relations = [...tables, ...views];
  const definitions = relations.flatMap(({ sql }) => sql);
  const analyse = random.chance(60) ? "ANALYZE" : "";
  const fill = async (url, side) => {
    const hiddenTables = `CREATE TABLE secrets AS SELECT ${side} AS id, 'a' AS c0;
      CREATE TABLE grants AS VALUES ('me', 1), ('other', ${side + 1}); ALTER TABLE grants RENAME column1 TO who;
      ALTER TABLE grants RENAME column2 TO tenant; ${side === 1 ? "CREATE TABLE only_here (id int, c0 text);" : ""}`;
    const inserts = tables.map(({ name, rows }) => `INSERT INTO ${name} VALUES ${rows[side]};`);
    // Tables this small would never be read by an index otherwise.
    await runSql(
      url,
      `ALTER DATABASE ${url.split("/").at(-1)} SET enable_seqscan = off; ALTER DATABASE ${url.split("/").at(-1)} SET jit = off;
      DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${hiddenTables} ${definitions.join(";")}; ${inserts.join("")}
      ${analyse && `${analyse} ${tables.map(({ name }) => name)}`}`,
    );
  };
  await Promise.all(twins.map(fill));

  const policyWith = (extra) => ({
    tables: Object.fromEntries(relations.map(({ name, rule }) => [name, { ...rule, ...extra }])),
    denied_tables: ["secrets"],
  });
  return {
    policy: policyWith({}),
    referencePolicy: policyWith({ rows: undefined }),
    variables: { tenant: "1", who: "me" },
    nextQuery: queryMaker(random, relations),
    description: { definitions, analyse, ...policyWith({}) },
  };
}

function drawTable(random, name) {
  const secrets = random.many(1, 3, (at) => [`s${at}`, ...random.pick(SECRETS)]);
  const filter = random.chance(60) ? random.pick(FILTERS).replace("$TABLE", name) : undefined;
  const rows = [[], []];
  for (let id = 1, count = random.between(8, 30); id <= count; id++) {
    const isHidden = filter && id > 1 && random.chance(30);
    const shown = isHidden
      ? [2, random.pick([`'${HIDDEN_ROW_MARK}'`, "'a'", "'('"]), random.pick([77, 1])]
      : [1, random.pick(["'a'", "'b'", "'1'", "NULL"]), random.pick([0, 1, 2, 3, "NULL"])];
    const makers = secrets.map(([, , , , pair]) => pair(random));
    for (const side of isHidden ? [1] : [0, 1]) rows[side].push(`(${[id, ...shown, ...makers.map((make) => make())]})`);
  }
  // Each orders by something hidden, so any read that the guard lets through is in the order of `id`.
  const indexes = random.many(1, 3, () => {
    const [secret] = random.pick(secrets);
    return random.pick([
      `(${secret}, id)`,
      `(${secret}) INCLUDE (id, c0, c1)`,
      `(c0, ${secret})`,
      `(c1, ${secret} DESC)`,
      `(c1, (${secret} IS NULL), ${secret})`,
    ]);
  });
  return {
    name,
    rows,
    hasKey: true,
    columns: [["id", "int"], ["c0", "text"], ["c1", "int"], ...secrets.map(([column, , , kind]) => [column, kind])],
    sql: [
      `CREATE TABLE ${name} (id int PRIMARY KEY, tenant int, c0 text, c1 int, ${secrets.map(([column, , type]) => `${column} ${type}`)})`,
      ...indexes.map((index) => `CREATE INDEX ON ${name} ${index}`),
    ],
    rule: {
      public_columns: ["id", "c0", "c1"],
      masks: Object.fromEntries(secrets.map(([column, mask]) => [column, mask])),
      rows: filter,
    },
  };
}

/** A view that hides rows by its own WHERE. */
function drawView({ name, columns, rule }) {
  return {
    name: `${name}_view`,
    columns,
    sql: [`CREATE VIEW ${name}_view AS SELECT * FROM ${name} WHERE abs(abs(abs(abs(abs(tenant))))) = 1`],
    rule: { ...rule, rows: undefined },
  };
}
