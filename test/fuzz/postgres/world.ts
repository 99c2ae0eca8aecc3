import pg from "pg";
import { PASSWORD, runSql } from "../../support/postgres-cluster.ts";
import { drawChain, LINK_COLUMNS, traitsOfChain } from "../chains.ts";
import { layeredPolicy } from "../layered-policy.ts";
import { addLookup } from "../lookups.ts";
import { addSummary, drawSummary, QUERIES_OF_SUMMARY, SUMMARY, SUMMED, WORLDS_WITH_SUMMARY } from "../summaries.ts";
import { kindOf } from "../twin-values.ts";
import { generatedNames, namesIn, shadowsRandomName } from "./names.ts";
import { askOracle, disclosedCopy } from "./oracle.ts";
import { GATES, OWNER_ALIASES, OWNER_FUNCTION, UNLISTED_CODE, VARIABLES } from "./owner-sql.ts";
import { queryMaker } from "./queries.ts";
import { drawTable, drawView } from "./tables.ts";
import { OWNER_TYPES } from "./values.ts";

/** Statistics change only when a world says so, and no time goes on compiling or on surviving a crash. */
export const CLUSTER_SETTINGS = {
  autovacuum: "off",
  jit: "off",
  synchronous_commit: "off",
  full_page_writes: "off",
  log_min_error_statement: "panic",
  // Hosted services keep extensions in a schema of their own.
  search_path: "public, extensions",
};

const EXTENSION_TYPES = ["citext", "hstore", "ltree", "geometry", "vector"];
/** What a world may have, and how many in a hundred do. A run can go without some, to look past a known fault. */
const FEATURES = {
  sealed: 20,
  extensions: 60,
  /** The policy lists the extensions, so that queries may call their functions. */
  "listed-extensions": 60,
  /** The tables are in the policy's `schema`, and `public` has hidden ones of the same names. */
  "own-schema": 25,
  /** A row filter calls the owner's own function. */
  "owner-function": 50,
  /** The owner has functions and an operator that no query may reach. */
  "unlisted-code": 30,
  /** The database's own row security may take a row filter's place. */
  "row-security": 20,
  /** A masked column decides a view's order, a table's partitions or its CLUSTER. */
  "hidden-order": 60,
  /** The twins' hidden values differ in how many are NULL, distinct or wide, and in how well they are sorted. */
  "uneven-statistics": 30,
};
/** In a hundred: the worlds that have a chain of tables, and the queries in those that may read it. */
const [WORLDS_WITH_CHAIN, QUERIES_OF_CHAIN] = [55, 25];
/** Tables this small would always be planned alike otherwise. */
const PLANNER_SWITCHES = { enable_seqscan: 45, enable_bitmapscan: 20, enable_hashjoin: 15, enable_hashagg: 15 };
const SUMMARY_TRAPS = { id: [77, 900, -5], c: ["(", "z", "7"], x: 2 ** 31 - 1 };
const SUMMARY_TYPES = { id: "int4", c: "text", mean: "numeric" };
const WORLDS_PER_VACUUM = 10;

const DROP_ALL = `DO $$ DECLARE name text; BEGIN
  FOR name IN SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
    WHERE schemaname IN ('public', 'app') AND tablename <> 'spatial_ref_sys' LOOP
    EXECUTE format('DROP TABLE IF EXISTS %s CASCADE', name);
  END LOOP; END $$; DROP FUNCTION IF EXISTS may_see, peek(anyelement), peek(int, bool), lower(int), similarity(int), describe CASCADE`;

/** What SECURITY.md excludes from the promise. Partitions may trade places, so only their sizes are compared. */
const SIZES = `SELECT regexp_replace(relname, '_part\\d+', '_part'), pg_relation_size(oid), relpages, reltuples
  FROM pg_class WHERE relname ~ '^t\\d' AND relkind IN ('r', 'p', 'm', 'i') ORDER BY 1, 2, 3, 4`;
const COLUMN_SUMMARIES = `SELECT tablename, attname, inherited, null_frac, n_distinct, avg_width
  FROM pg_stats WHERE tablename ~ '^t\\d(_heir)?$' AND attname !~ '${LINK_COLUMNS}' ORDER BY 1, 2, 3`;

/** No choice of values would make twins agree on how well a column follows the order of storage. 3 is that slot's kind. */
const EVEN_CORRELATIONS = [1, 2, 3, 4, 5].map(
  (slot) =>
    `UPDATE pg_statistic SET stanumbers${slot} = '{0.9}' WHERE stakind${slot} = 3 AND starelid::regclass::text ~ '^t\\d'`,
);

/** Without statistics on the columns that filters read, twins are estimated to have equally many visible rows. */
const EVEN_ESTIMATES = `DELETE FROM pg_statistic USING pg_attribute WHERE (attrelid, attnum) = (starelid, staattnum)
  AND starelid::regclass::text ~ '^t\\d' 
  AND (attname = ANY ('{${GATES.map(({ name }) => name)}}') OR attname ~ '${LINK_COLUMNS}')`;

/** The server's role: it may read the tables, and has no right on a schema that only one twin has. */
const READER = "reader";

/**
 * Twins and an oracle in a cluster that has `CLUSTER_SETTINGS` and no other use. `without` lists `FEATURES` to leave
 * out. Uneven statistics are outside the promise, and are left out unless asked for. Call `close` when done.
 */
export async function postgresFlavour(cluster, { without: unwanted = [], hasUnevenStatistics = false } = {}) {
  const without = hasUnevenStatistics ? unwanted : [...unwanted, "uneven-statistics"];
  const unknown = without.find((name) => !Object.hasOwn(FEATURES, name));
  if (unknown) throw new Error(`${unknown} is none of ${Object.keys(FEATURES).join(", ")}.`);
  await runSql(cluster.urlOf("postgres"), `CREATE ROLE ${READER} LOGIN PASSWORD '${PASSWORD}'`);
  const available = (await runSql(cluster.urlOf("postgres"), "SELECT name FROM pg_available_extensions")).flat();
  const installed = ["citext", "hstore", "pg_trgm", "dblink", "postgis", "vector"].filter((name) =>
    available.includes(name),
  );
  const extensions = `${OWNER_TYPES}; ${installed.map((name) => `CREATE EXTENSION ${name};`).join(" ")}
    CREATE SCHEMA app; CREATE SCHEMA extensions; CREATE EXTENSION ltree SCHEMA extensions;
    GRANT USAGE ON SCHEMA app, extensions TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ${READER}`;
  // Copies, because an enum's labels are hashed by their OIDs, which would give twins different orders.
  const template = new URL(await cluster.database(extensions)).pathname.slice(1);
  const databases = ["first", "second", "oracle"];
  for (const name of databases) await runSql(cluster.urlOf("postgres"), `CREATE DATABASE ${name} TEMPLATE ${template}`);
  const clients = databases.map((name) => new pg.Client(cluster.urlOf(name)));
  await Promise.all(clients.map((client) => client.connect()));
  await clients[1].query("CREATE SCHEMA only_here");
  await clients[2].query("SET search_path = public, extensions, app");
  // Older versions of PostGIS compare two geometries as text.
  const unequal = await clients[0].query(
    "SELECT FROM pg_operator WHERE oprname = '<>' AND oprleft = to_regtype('geometry')",
  );
  const before18 = await clients[0].query("SELECT WHERE current_setting('server_version_num')::int < 180000");
  // With this on, PostgreSQL 18.6 itself loses rows when a table with heirs is joined with ONLY itself.
  if (before18.rowCount === 0) await clients[0].query("ALTER SYSTEM SET enable_self_join_elimination = off");
  const missing = [
    ...(installed.includes("postgis") ? [] : ["geometry"]),
    ...(installed.includes("vector") ? [] : ["vector"]),
    ...(unequal.rowCount > 0 ? [] : ["geometry <>"]),
    ...(before18.rowCount > 0 ? ["sorted grouping sets"] : []),
  ];
  let worlds = 0;
  return {
    twins: databases.slice(0, 2).map((name) => cluster.urlOf(name, READER)),
    async build(random) {
      const isDue = ++worlds % WORLDS_PER_VACUUM === 0;
      const vacuum =
        "VACUUM pg_class, pg_attribute, pg_type, pg_depend, pg_index, pg_statistic, pg_rewrite, pg_inherits, pg_constraint, pg_proc, pg_operator";
      if (isDue) await Promise.all(clients.map((client) => client.query(vacuum)));
      const features = Object.keys(FEATURES).filter((name) => random.chance(FEATURES[name]) && !without.includes(name));
      // Before the attempts, or the chains that take more of them would be rare.
      const shape = random.fork("shape");
      const places = shape.chance(WORLDS_WITH_CHAIN) ? drawChain(shape) : [];
      for (;;) {
        const world = await buildWorld(random, clients, features, places, missing, [...installed, "ltree"]);
        if (world) return world;
      }
    },
    close: () => Promise.all(clients.map((client) => client.end())),
  };
}

/** Undefined if the twins' table statistics came out different, as when their rows fill pages differently. */
async function buildWorld(random, [first, second, oracle], features, places, missing, installed) {
  const twins = [first, second];
  const switchedOff = Object.keys(PLANNER_SWITCHES).filter((name) => random.chance(PLANNER_SWITCHES[name]));
  for (const name of Object.keys(PLANNER_SWITCHES))
    await oracle.query(`ALTER SYSTEM SET ${name} = ${!switchedOff.includes(name)}`);
  await oracle.query("SELECT pg_reload_conf()");
  const isSuperuser = random.chance(40) && !features.includes("row-security");
  await oracle.query(`ALTER ROLE ${READER} ${isSuperuser ? "SUPERUSER" : "NOSUPERUSER"}`);

  const leftOut = [
    ...missing,
    ...Object.keys(FEATURES).filter((name) => !features.includes(name)),
    ...EXTENSION_TYPES.filter(() => random.chance(45) || !features.includes("extensions")),
  ];
  const canUse = (name) => !leftOut.includes(name);
  const withViews = (source, some, percent) => [
    ...some,
    ...some.flatMap((table) => (source.chance(percent) ? drawView(source, table, canUse) : [])),
  ];
  const unlinkedTables = random.many(2, 3, (at) => drawTable(random, `t${at}`, canUse));
  const unlinked = withViews(random, unlinkedTables, 30);
  const chainRandom = random.fork("chain");
  const chain = [];
  for (const place of places) {
    const parents = place.links.map(({ parent }) => chain.find(({ name }) => name === parent));
    chain.push(drawTable(chainRandom, place.name, canUse, place, parents));
  }
  const linked = withViews(chainRandom, chain, 10);
  const [tables, relations] = [
    [...unlinkedTables, ...chain],
    [...unlinked, ...linked],
  ];
  const isAnalysed = random.chance(70);
  const scripts = [0, 1].map((side) => [
    `CREATE TABLE secrets AS SELECT ${side} AS id, 'a' AS c`,
    `CREATE TABLE grants (who, tenant) AS VALUES ('me', 1), ('me', 3), ('yo', ${[2, 77][side]})`,
    ...(side === 1 ? ["CREATE TABLE only_here (id int, c text)"] : []),
    OWNER_FUNCTION,
    ...(canUse("unlisted-code") ? [UNLISTED_CODE] : []),
    ...relations.flatMap(({ fill }) => fill(side)),
    ...(isAnalysed
      ? [
          `ANALYZE grants, ${tables.map(({ name, layout }) => (layout === "inherited" ? `${name}, ${name}_heir` : name))}`,
        ]
      : []),
    ...(canUse("uneven-statistics") ? [] : EVEN_CORRELATIONS),
  ]);
  const summing = random.fork("summary");
  const summary = summing.chance(WORLDS_WITH_SUMMARY) ? drawSummary(summing, SUMMARY_TRAPS) : undefined;
  // Its statistics are left as uneven as they come: a summary hides those too.
  for (const [side, script] of summary ? scripts.entries() : [])
    script.push(...summary.fill(side), `ANALYZE ${SUMMED}`);
  const run = (client, script) => client.query([DROP_ALL, ...script].join(";\n"));
  await Promise.all(twins.map((twin, side) => run(twin, scripts[side])));
  for (const text of canUse("uneven-statistics") ? [SIZES] : [SIZES, COLUMN_SUMMARIES]) {
    const [left, right] = await Promise.all(twins.map((twin) => twin.query({ text, rowMode: "array" })));
    if (String(left.rows) !== String(right.rows)) return undefined;
  }
  if (!canUse("uneven-statistics")) await Promise.all(twins.map((twin) => twin.query(EVEN_ESTIMATES)));
  const copies = [];
  for (const relation of relations) copies.push(...(await disclosedCopy(relation, twins)));
  const schema = canUse("own-schema") ? "app" : "public";
  const summaryColumns = summary?.columns.map((name) => ({ name, type: SUMMARY_TYPES[name] ?? "int8" }));
  if (summary) {
    const declared = summaryColumns.map(({ name, type }) => `${name} ${type}`);
    copies.push(
      `CREATE TABLE ${schema}.${SUMMARY} (${declared}); INSERT INTO ${schema}.${SUMMARY} VALUES ${summary.rows}`,
    );
  }
  await run(oracle, copies);

  if (canUse("own-schema")) {
    const moves = relations.map(({ name }) => `ALTER TABLE ${name} SET SCHEMA app;`).join(" ");
    const namesakes = (side) => relations.map(({ name }) => `CREATE TABLE ${name} AS SELECT ${side} AS id;`).join(" ");
    await Promise.all([oracle.query(moves), ...twins.map((twin, side) => twin.query(moves + namesakes(side)))]);
  }

  const functions = canUse("hstore") && random.chance(50) ? ["exist"] : [];
  const settings = {
    ...(canUse("own-schema") && { schema }),
    denied_tables: ["public.secrets"],
    functions,
    ...(canUse("listed-extensions") && { extensions: installed }),
  };
  const wanted = relations.map((relation) => ({ ...relation, columns: relation.columns.map(({ name }) => name) }));
  const unlisted = "public.grants";
  const { policy, role, traits } = layeredPolicy(random.fork("policy"), wanted, { settings, unlisted });
  if (summary) addSummary(summing, summary, policy, role, `public.${SUMMED}`);
  const ownersText = tables.flatMap(({ filter, computed }) => [filter, ...computed.map(({ sql }) => sql)]).join(" ");
  const names = {
    // Those that stand alone, which an alias of the caller's could capture.
    owners: namesIn(`${ownersText.replace(/\w+\(|[:.]\w+/g, " ")} true false`),
    aliases: OWNER_ALIASES,
    policy: [
      ...namesIn(`${ownersText} peek`),
      ...relations.flatMap(({ name, columns, computed }) => [
        name,
        ...[...columns, ...computed].map((column) => column.name),
      ]),
    ],
  };
  const queriesOf = (source, some) => queryMaker(source, { relations: some, names, functions, schema, canUse });
  const [drawQuery, drawChainQuery] = [queriesOf(random, unlinked), queriesOf(chainRandom, [...linked, unlinked[0]])];
  const columns = summaryColumns?.map(({ name, type }) => ({ name, kind: kindOf(type), isPublic: true }));
  const summed = { name: SUMMARY, columns, computed: [] };
  const drawSummaryQuery = summary && queriesOf(summing, [summed, summed, unlinked[0]]);
  const drawOther = () => (chain.length > 0 && chainRandom.chance(QUERIES_OF_CHAIN) ? drawChainQuery() : drawQuery());
  const tableNames = relations.map(({ name }) => name);
  return {
    policy,
    role,
    tables: [...tableNames, ...(summary ? [SUMMARY] : [])],
    unlisted,
    traits: [...traits, ...traitsOfChain(chain), ...(summary?.traits ?? [])],
    variables: VARIABLES,
    lookups: addLookup(random.fork("look-up"), wanted, policy, role),
    async beforeQueries(askers) {
      names.generated = await generatedNames(askers, tableNames);
    },
    nextQuery: () => (summary && summing.chance(QUERIES_OF_SUMMARY) ? drawSummaryQuery() : drawOther()),
    oracle: (sql, parameters) => (shadowsRandomName(sql) ? undefined : askOracle(oracle, sql, parameters)),
    // A regclass looks names up in the catalog.
    mayRefuse: ({ traits }, { code }) => code === "QUERY_REJECTED" && traits.includes("catalog"),
    // pg_typeof gives text here, so a string beside it is not looked up.
    mayAnswer: ({ sql }) => sql.includes("pg_typeof(1)"),
    description: { features, isSuperuser, switchedOff, policy, role, twins: scripts },
  };
}
