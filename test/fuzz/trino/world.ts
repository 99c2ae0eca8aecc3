import { randomBytes } from "node:crypto";
import { drawChain, traitsOfChain } from "../chains.ts";
import { unorderedTwinDifference } from "../compare-replies.ts";
import { layeredPolicy, openPolicy } from "../layered-policy.ts";
import { addLookup } from "../lookups.ts";
import { addSummary, drawSummary, QUERIES_OF_SUMMARY, SUMMARY, SUMMED, WORLDS_WITH_SUMMARY } from "../summaries.ts";
import { askOracle, disclosedCopy } from "./oracle.ts";
import { drawQuery } from "./queries.ts";
import { drawTable, drawView } from "./tables.ts";
import { drawText, OWN_SCHEMA } from "./texts.ts";
import { GATES, KINDS, OWNER_ALIASES, VARIABLES } from "./values.ts";

/** In a hundred: the worlds that have a chain of tables, the queries in those that may read it, and the open policies in the others. */
const [WORLDS_WITH_CHAIN, QUERIES_OF_CHAIN, OPEN_WORLDS] = [55, 15, 15];
const HOSTILE_TEXTS = 15;
const IN_FLIGHT = 2;
const SUMMARY_TRAPS = { id: KINDS.int.hidden.map(Number), c: KINDS.text.hidden, x: 2 ** 31 - 1 };
const SUMMARY_COLUMNS = { c: ["text", "varchar"], mean: ["float", "double"] };
/** The aliases in the SQL that the engine writes, and the catalogs. */
const OUR_NAMES = ["input", "shown", "_", "secret", "pad", "lake", "system"];
const DENIED = ["secrets", "only_in_0", "only_in_1"];

/** Each world has new schemas on the one cluster, for the twins and the oracles. Call `close` to drop the last. */
export function trinoFlavour(cluster) {
  const made = [];
  const close = () => cluster.run(made.splice(0).map((name) => `DROP SCHEMA IF EXISTS ${name} CASCADE`));
  return {
    async build(random) {
      await close();
      const prefix = `fuzz${randomBytes(5).toString("hex")}`;
      const [twins, oracle, stored] = [[`${prefix}a`, `${prefix}b`], `${prefix}o`, `${prefix}s`];
      made.push(...twins, oracle, `${twins[0]}_more`);
      await cluster.run(made.map((name) => `CREATE SCHEMA ${name}`));
      const { relations, scripts, summaryCopy, ...world } = drawWorld(random);
      await Promise.all(twins.map((schema, side) => cluster.run(scripts[side], { schema })));
      await cluster.run(`CREATE VIEW ${twins[0]}_more.t0 AS SELECT 1 AS id`);
      const copies = [...summaryCopy];
      for (const relation of relations) copies.push(await disclosedCopy(relation, cluster, twins));
      await cluster.run(copies, { schema: oracle });

      let storing;
      const store = () => {
        made.push(stored);
        const tables = world.tables.map((name) => `CREATE TABLE ${stored}.${name} AS SELECT * FROM ${oracle}.${name}`);
        return cluster.run([`CREATE SCHEMA ${stored}`, ...tables]);
      };
      const renamed = (text, from, to) => text.replaceAll(from, to).replaceAll(from.toUpperCase(), to.toUpperCase());
      return {
        ...world,
        twins: twins.map((schema) => cluster.addressOf(schema)),
        toTwin: (sql, slot) => renamed(sql, OWN_SCHEMA, twins[slot]),
        fromTwin: (reply, slot) => JSON.parse(renamed(JSON.stringify(reply), twins[slot], OWN_SCHEMA)),
        oracle(sql, parameters, { sort } = {}) {
          if (sort === "forbidden") return { failed: "compile" };
          return sort === "doubtful" ? undefined : askOracle(cluster, oracle, sql, parameters);
        },
        // Trino works VALUES out while it plans, and so may drop a part of the query that would fail on a table.
        async storedOracle(sql, parameters) {
          storing ??= store();
          await storing;
          return askOracle(cluster, stored, sql, parameters);
        },
        // Each level of recursion repeats the subqueries of `via`, which the oracles lack, past the limit of stages.
        mayRefuse: ({ traits, readsChain }, { code }) =>
          readsChain && traits.includes("recursive CTE") && code === "RESOURCE_LIMIT",
        twinDifference: unorderedTwinDifference,
        // Which of two failures comes first, and whether a LIMIT or an empty side of a join comes before either.
        mayRace: ({ cannotFail, showsStoredOrder }) => cannotFail === false || showsStoredOrder,
        hasExactText: true,
        inFlight: IN_FLIGHT,
      };
    },
    close,
  };
}

/** All of a world that needs no cluster. `scripts` fill the twins. */
export function drawWorld(random) {
  const places = random.chance(WORLDS_WITH_CHAIN) ? drawChain(random, { hasKeys: false }) : [];
  const isOpen = places.length === 0 && random.chance(OPEN_WORLDS);
  const withViews = (some, percent) => [
    ...some,
    ...some.flatMap((table) => (random.chance(percent) ? drawView(random, table) : [])),
  ];
  const [unlinkedTables, chain] = [random.many(2, 3, (at) => drawTable(random, `t${at}`, { isOpen })), []];
  for (const place of places) {
    const parents = place.links.map(({ parent }) => chain.find(({ name }) => name === parent));
    chain.push(drawTable(random, place.name, {}, place, parents));
  }
  const [unlinked, linked] = [withViews(unlinkedTables, isOpen ? 0 : 35), withViews(chain, 10)];
  const relations = [...unlinked, ...linked];
  const summary =
    !isOpen && random.chance(WORLDS_WITH_SUMMARY) && drawSummary(random, SUMMARY_TRAPS, { needsPerson: true });
  const scripts = [0, 1].map((side) => [
    `CREATE VIEW secrets AS SELECT ${side} AS id`,
    `CREATE TABLE only_in_${side} (id bigint, n integer) WITH (partitioned_by = ARRAY['n'])`,
    // The open form must deny both names, and can deny only what is there.
    ...(isOpen ? [`CREATE VIEW only_in_${1 - side} AS SELECT ${side} AS id`] : []),
    `CREATE TABLE grants AS SELECT * FROM (VALUES ('me', 1), ('me', 3), ('yo', ${[2, 77][side]})) v (who, tenant)`,
    ...relations.flatMap(({ fill }) => fill(side)),
    ...(summary ? [summedTable(summary.stored[side])] : []),
  ]);

  const wanted = relations.map((relation) => ({ ...relation, columns: relation.columns.map(({ name }) => name) }));
  const { policy, role, traits } = isOpen
    ? openPolicy(unlinkedTables, [...DENIED, "grants"])
    : layeredPolicy(random, wanted, { settings: { denied_tables: DENIED.slice(0, 1) }, unlisted: "grants" });
  if (summary) addSummary(random, summary, policy, role);

  const summed = summary && {
    name: SUMMARY,
    hasOneOrder: true,
    columns: summary.columns.map((name) => {
      const [kind, type] = SUMMARY_COLUMNS[name] ?? ["int", "bigint"];
      return { name, kind, type };
    }),
  };
  const askable = (some) => some.map((each) => ({ ...each, columns: [...each.columns.map(asSeen), ...each.computed] }));
  const tables = [...relations.map(({ name }) => name), ...(summary ? [SUMMARY] : [])];
  const names = [...tables, ...OWNER_ALIASES, ...OUR_NAMES, ...GATES.map(({ name }) => name), "grants", SUMMED, "who"];
  const lookups = isOpen ? [] : addLookup(random, wanted, policy, role);
  return {
    relations,
    scripts,
    summaryCopy: summary ? [summaryView(summed.columns, summary.rows)] : [],
    policy,
    role,
    tables,
    // Statistics take a query for each column.
    measured: [random.pick(tables)],
    unlisted: "grants",
    traits: [
      ...traits,
      ...traitsOfChain(chain),
      ...(summary ? summary.traits : []),
      ...relations.flatMap((each) => each.traits),
      ...(lookups.length > 0 ? ["look-up"] : []),
    ],
    variables: VARIABLES,
    lookups,
    nextQuery() {
      if (random.chance(HOSTILE_TEXTS)) return drawText(random);
      if (summary && random.chance(QUERIES_OF_SUMMARY / 2))
        return drawQuery(random, [summed, ...askable([unlinked[0]])], names);
      const readsChain = chain.length > 0 && random.chance(QUERIES_OF_CHAIN);
      return { ...drawQuery(random, askable([unlinked[0], ...(readsChain ? linked : unlinked)]), names), readsChain };
    },
    description: { policy, role, twins: scripts },
  };
}

/** A caller may guess at the stored values of a masked column, and at its partitions. */
const asSeen = ({ name, kind, isPartition, telling }) => ({ name, kind, isPartition, telling });

const summedTable = (rows) => `CREATE TABLE ${SUMMED} AS
  SELECT k, CAST(id AS integer) AS id, CAST(c AS varchar) AS c, who, tenant, CAST(x AS integer) AS x
  FROM (VALUES ${rows}) v (k, id, c, who, tenant, x)`;

function summaryView(columns, rows) {
  const casts = columns.map(({ name, type }) => `CAST(${name} AS ${type}) AS ${name}`);
  return `CREATE VIEW ${SUMMARY} AS SELECT ${casts} FROM (VALUES ${rows}) v (${columns.map(({ name }) => name)})`;
}
