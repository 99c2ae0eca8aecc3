import { connectAsOwner } from "../../support/mysql-server.ts";
import { drawChain, traitsOfChain } from "../chains.ts";
import { layeredPolicy, openPolicy } from "../layered-policy.ts";
import { addLookup } from "../lookups.ts";
import { addSummary, drawSummary, QUERIES_OF_SUMMARY, SUMMARY, SUMMED, WORLDS_WITH_SUMMARY } from "../summaries.ts";
import { askOracle, disclosedCopy, FAILS_RUNNING, rowsOf } from "./oracle.ts";
import { drawQuery } from "./queries.ts";
import { drawTable, drawView } from "./tables.ts";
import { COLLATIONS, fixtures, GATES, OWNER_ALIASES, VARIABLES } from "./values.ts";

/** Statistics change only when a world says so. */
export const SERVER_OPTIONS = ["--innodb-stats-auto-recalc=0", "--innodb-file-per-table=0"];

/** In a hundred: the worlds that have a chain of tables, the queries in those that may read it, and the open policies in the others. */
const [WORLDS_WITH_CHAIN, QUERIES_OF_CHAIN, OPEN_WORLDS] = [55, 25, 20];
const WORLDS_IN_MEMORY = 30;
const SUMMARY_TRAPS = { id: [77, 900, -5], c: ["(", "z", "7"], x: 2 ** 31 - 1 };
const SUMMARY_TYPES = { c: "varchar(9) COLLATE utf8mb4_bin", mean: "decimal(9, 4)" };
/** The aliases in the SQL that the engine writes. */
const OUR_NAMES = ["input", "shown", "_"];

/** What SECURITY.md excludes from the promise. */
const PLANNER_SUMMARIES = [
  `SELECT TABLE_NAME, TABLE_ROWS, DATA_LENGTH FROM information_schema.TABLES
    WHERE TABLE_SCHEMA = 'app' AND TABLE_NAME REGEXP '^(t[0-9]|${SUMMED})$' ORDER BY 1`,
  `SELECT TABLE_NAME, INDEX_NAME, SEQ_IN_INDEX, CARDINALITY FROM information_schema.STATISTICS
    WHERE TABLE_SCHEMA = 'app' AND TABLE_NAME REGEXP '^(t[0-9]|${SUMMED})$' ORDER BY 1, 2, 3`,
];

/**
 * Twins on two servers that have `SERVER_OPTIONS`, so that both can be called `app`. The first holds the oracle too.
 * Call `close` when done.
 */
export async function mysqlFlavour(servers) {
  const { product } = servers[0];
  const clients = await Promise.all([...servers, servers[0]].map((server) => connectAsOwner(server.urlOf("mysql"))));
  for (const client of clients) {
    await client.query("SET foreign_key_checks = 0, group_concat_max_len = 1000000");
    if (product === "mysql") await client.query("SET information_schema_stats_expiry = 0");
  }
  return {
    twins: servers.map((server) => server.urlOf("app")),
    async build(random) {
      // Before the attempts, or the chains that take more of them would be rare.
      const shape = random.fork("shape");
      const places = shape.chance(WORLDS_WITH_CHAIN) ? drawChain(shape) : [];
      // MariaDB sorts ties by their address in a temporary table in memory, so one database gives several orders.
      const plansMayDiffer = shape.chance(WORLDS_IN_MEMORY) && product === "mariadb";
      await setForGateways(clients, [
        `join_buffer_size = ${shape.pick(["DEFAULT", "DEFAULT", 256, 640])}`,
        ...(product === "mariadb" ? [`big_tables = ${!plansMayDiffer}`] : []),
      ]);
      for (;;) {
        const world = await buildWorld(random, clients, product, places);
        if (world) return { ...world, plansMayDiffer };
      }
    },
    close: () => Promise.all(clients.map((client) => client.end())),
  };
}

/** Only a new connection takes a global setting. Ours, unlike a gateway's, have a default database. */
async function setForGateways(clients, settings) {
  for (const twin of clients.slice(0, 2)) {
    await twin.query(`SET GLOBAL ${settings.join(", GLOBAL ")}`);
    const others = await rowsOf(
      twin,
      "SELECT ID FROM information_schema.PROCESSLIST WHERE USER = 'root' AND DB IS NULL",
    );
    for (const [id] of others) await twin.query(`KILL ${id}`);
  }
}

/** Undefined if the twins' statistics came out different, as MyISAM's may. */
async function buildWorld(random, [first, second, oracle], product, places) {
  const twins = [first, second];
  const isOpen = places.length === 0 && random.chance(OPEN_WORLDS);
  const collations = random.pick(COLLATIONS);
  const collated = (type) =>
    /^(varchar|char|text)[(\d)]*$/.test(type) ? `${type} COLLATE ${random.pick(collations)}` : type;
  const withViews = (some, percent) => [
    ...some,
    ...some.flatMap((table) => (random.chance(percent) ? drawView(random, table) : [])),
  ];
  const [unlinkedTables, chain] = [random.many(2, 3, (at) => drawTable(random, `t${at}`, { collated, isOpen })), []];
  for (const place of places) {
    const parents = place.links.map(({ parent }) => chain.find(({ name }) => name === parent));
    chain.push(drawTable(random, place.name, { collated }, place, parents));
  }
  const [unlinked, linked] = [withViews(unlinkedTables, isOpen ? 0 : 35), withViews(chain, 10)];
  const [tables, relations] = [
    [...unlinkedTables, ...chain],
    [...unlinked, ...linked],
  ];
  const summary = !isOpen && random.chance(WORLDS_WITH_SUMMARY) ? drawSummary(random, SUMMARY_TRAPS) : undefined;
  const statistics = random.pick(["none", "indexes", "histograms", "histograms"]);
  const histogram = ({ name, measured }) =>
    `ANALYZE TABLE ${name} ${product === "mysql" ? `UPDATE HISTOGRAM ON ${measured}` : `PERSISTENT FOR COLUMNS (${measured}) INDEXES ()`}`;
  const anew = (name) => [
    `DROP DATABASE IF EXISTS ${name}`,
    `CREATE DATABASE ${name} COLLATE ${collations[0]}`,
    `USE ${name}`,
  ];
  const scripts = [0, 1].map((side) => [
    ...anew("app"),
    ...fixtures(side, isOpen),
    ...relations.flatMap(({ fill }) => fill(side)),
    ...(summary?.fill(side) ?? [])
      // It would give the planner the number of rows that the summary reads, which the twins do not share.
      .filter((sql) => !/INDEX.*\(tenant/.test(sql))
      .map((sql) => sql.replace("c TEXT", `c ${SUMMARY_TYPES.c}`)),
    `ANALYZE TABLE grants${summary ? `, ${SUMMED}` : ""}${statistics === "none" ? "" : `, ${tables.map(({ name }) => name)}`}`,
    ...(statistics === "histograms" ? tables.map(histogram) : []),
  ]);
  await Promise.all(twins.map((twin, side) => twin.query(scripts[side].join(";\n"))));
  if (!(await evenStatistics(twins, product))) return undefined;

  const copies = [];
  for (const relation of relations) copies.push(...(await disclosedCopy(relation, twins)));
  if (summary) {
    copies.push(
      `CREATE TABLE ${SUMMARY} (${summary.columns.map((name) => `\`${name}\` ${SUMMARY_TYPES[name] ?? "bigint"}`)})`,
    );
    copies.push(`INSERT INTO ${SUMMARY} VALUES ${summary.rows}`);
  }
  await oracle.query([...anew("oracle"), ...copies].join(";\n"));

  const wanted = relations.map((relation) => ({ ...relation, columns: relation.columns.map(({ name }) => name) }));
  const denied = ["secrets"];
  const { policy, role, traits } = isOpen
    ? openPolicy(tables, [...denied, "grants"])
    : layeredPolicy(random, wanted, { settings: { denied_tables: denied }, unlisted: "grants" });
  if (summary) addSummary(random, summary, policy, role);

  // A masked text yields to a column's collation, but not once MIN or MAX has stored it, and not always to latin1.
  const clashes = ({ sql }, { message }) => /collations/.test(message) && /latin1|MIN\(|MAX\(/.test(collations + sql);
  const askable = (some) => some.map(({ name, columns, computed }) => ({ name, columns: [...columns, ...computed] }));
  const kindOf = (name) => ({ c: "other", mean: "other" })[name] ?? "int";
  const summed = {
    name: SUMMARY,
    columns: summary?.columns.map((name) => ({ name, kind: kindOf(name), traps: SUMMARY_TRAPS[name] })),
  };
  const tableNames = [...relations.map(({ name }) => name), ...(summary ? [SUMMARY] : [])];
  const names = [
    ...tableNames,
    ...OWNER_ALIASES,
    ...OUR_NAMES,
    ...GATES.map(({ name }) => name),
    "grants",
    SUMMED,
    "who",
    "id",
    "u",
    "s0",
  ];
  return {
    policy,
    role,
    tables: tableNames,
    unlisted: "grants",
    traits: [
      ...traits,
      ...traitsOfChain(chain),
      ...(summary?.traits ?? []),
      ...relations.flatMap((each) => each.traits),
      `statistics: ${statistics}`,
    ],
    variables: VARIABLES,
    lookups: isOpen ? [] : addLookup(random, wanted, policy, role),
    nextQuery() {
      if (summary && random.chance(QUERIES_OF_SUMMARY / 2))
        return drawQuery(random, [summed, ...askable([unlinked[0]])], names);
      return drawQuery(
        random,
        askable(chain.length > 0 && random.chance(QUERIES_OF_CHAIN) ? [...linked, unlinked[0]] : unlinked),
        names,
      );
    },
    async oracle(sql, parameters) {
      const answer = await askOracle(oracle, sql.replaceAll("app.", "oracle."), parameters);
      // With an impossible WHERE, MariaDB itself may give two aliases of one column the same label.
      const mayBeMislabelled = answer.rows?.length === 0 && new Set(answer.columns).size < answer.columns.length;
      return product === "mariadb" && mayBeMislabelled ? undefined : answer;
    },
    // What fails on a constant mask fails as it is compiled.
    mayRefuse: (asked, error) => clashes(asked, error) || (!asked.cannotFail && FAILS_RUNNING.test(error.message)),
    mayFail: clashes,
    description: { policy, role, twins: scripts },
  };
}

/** Gives the second twin InnoDB's statistics of the first. Histograms and the indexes themselves stay its own. */
async function evenStatistics([first, second], product) {
  for (const table of ["mysql.innodb_table_stats", "mysql.innodb_index_stats"]) {
    const rows = await rowsOf(first, `SELECT * FROM ${table} WHERE database_name = 'app'`);
    await second.query(`REPLACE INTO ${table} VALUES ?`, [rows]);
  }
  // MySQL reads them again after FLUSH, and MariaDB only after RENAME.
  const stored = product === "mariadb" ? await rowsOf(second, "SHOW FULL TABLES WHERE Table_type = 'BASE TABLE'") : [];
  for (const [name] of stored) await second.query(`RENAME TABLE ${name} TO away, away TO ${name}`);
  const [left, right] = await Promise.all(
    [first, second].map((twin) => rowsOf(twin, ["FLUSH TABLES", ...PLANNER_SUMMARIES].join(";"))),
  );
  return String(left.slice(1)) === String(right.slice(1));
}
