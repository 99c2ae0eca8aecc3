import { renameSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { provideRegexp } from "../../../src/engines/sqlite/file/regexp.ts";
import { drawChain, traitsOfChain } from "../chains.ts";
import { layeredPolicy } from "../layered-policy.ts";
import { addLookup } from "../lookups.ts";
import { addSummary, drawSummary, QUERIES_OF_SUMMARY, SUMMARY, WORLDS_WITH_SUMMARY } from "../summaries.ts";
import { nameMaker } from "./names.ts";
import { openOracle } from "./oracle.ts";
import { VARIABLES } from "./owner-sql.ts";
import { queryMaker } from "./queries.ts";
import { countRows, fill, hiddenTables } from "./rows.ts";
import { drawSearch, drawSearchTable } from "./search.ts";
import { drawTable } from "./tables.ts";
import { drawView } from "./views.ts";

/** In a hundred: the worlds that have a chain of tables, and the queries in those that may read it. */
const [WORLDS_WITH_CHAIN, QUERIES_OF_CHAIN] = [50, 25];
const SUMMARY_TRAPS = { id: [73519, -(2n ** 63n)], c: ["{oops", "z"], x: 2n ** 63n - 1n };

export function sqliteFlavour(folder) {
  const twins = [join(folder, "first.db"), join(folder, "second.db")];
  let oracle;
  return {
    twins,
    build(random) {
      const { tables, relations: unlinked } = drawRelations(random);
      const chain = drawLinked(random.fork("chain"), tables);
      const relations = [...unlinked, ...chain.relations];
      const definitions = relations.flatMap(({ sql }) => sql);
      const isAnalysed = random.chance(50);
      const searched = tables.flatMap((base) =>
        random.chance(base.filter ? 8 : 35) ? drawSearchTable(random, base) : [],
      );
      const indexing = searched.flatMap(({ sql }) => sql);
      const summing = random.fork("summary");
      const summary = summing.chance(WORLDS_WITH_SUMMARY) ? drawSummary(summing, SUMMARY_TRAPS) : undefined;
      writeTwins(random, twins, { tables, chain, summary, definitions, indexing, isAnalysed });
      oracle?.close();
      oracle = openOracle(twins, relations);
      for (const sql of summary ? summaryInOracle(summary) : []) oracle.ask(sql, []);
      // After the oracle has read them, with the BINARY that stands in for it.
      for (const file of twins) loseCollation(file);

      const rules = relations.map((relation) => {
        const sealed = (unlinked.includes(relation) ? random : chain.random).chance(10);
        return [relation.name, { ...ruleFor(relation), sealed }];
      });
      const settings = { denied_tables: ["secrets"] };
      const wanted = [
        ...relations.map(({ name, columns, filter, conditions = filter ? [filter] : [], links = [] }, at) => ({
          name,
          rule: rules[at][1],
          columns: columns.map((column) => column.name),
          conditions,
          links,
        })),
        ...searched.map(({ name, rule }) => ({ name, rule, conditions: rule.rows ? [rule.rows] : [], links: [] })),
      ];
      const { policy, role, traits } = layeredPolicy(random.fork("policy"), wanted, { settings, unlisted: "grants" });
      const sealedInOneRole = {
        tables: Object.fromEntries([
          ...rules.map(([name, rule]) => [name, { ...rule, sealed: true }]),
          ...searched.map(({ name, rule }) => [name, rule]),
        ]),
        ...settings,
      };
      if (summary) {
        addSummary(summing, summary, policy, role);
        addSummary(summing, { ...summary, traits: new Set() }, sealedInOneRole);
      }
      const queriesOf = (source, some) => queryMaker(source, some.map(asCallerSeesIt), nameMaker(source, some));
      const drawSummaryQuery = summary && queriesOf(summing, [...Array(2).fill(summaryAsRelation(summary)), tables[0]]);
      const drawQuery = queriesOf(random, unlinked);
      const drawChainQuery = queriesOf(chain.random, [...chain.relations, tables[0]]);
      // A third server is slow, and the oracle asks nearly the same question.
      const hasReference = random.chance(15);
      for (const table of searched) {
        if (table.isExternal && rules.some(([name, rule]) => name === table.base && rule.sealed)) table.isOpen = false;
      }
      const searches = new Set();
      return {
        policy,
        role,
        tables: [...wanted.map(({ name }) => name), ...(summary ? [SUMMARY] : [])],
        unlisted: "grants",
        traits: [...traits, ...traitsOfChain(chain.tables), ...(summary?.traits ?? [])],
        referencePolicy: hasReference ? sealedInOneRole : undefined,
        variables: VARIABLES,
        lookups: addLookup(random.fork("look-up"), wanted.slice(0, relations.length), policy, role),
        oracle(sql, parameters) {
          if (searches.has(sql)) return oracle.askSource(sql, parameters);
          // The oracle has no copy of a full-text table.
          return searched.some(({ name }) => sql === `SELECT * FROM ${name}`) ? undefined : oracle.ask(sql, parameters);
        },
        nextQuery() {
          if (searched.length > 0 && random.chance(10)) {
            const { isPlain, ...search } = drawSearch(random, random.pick(searched), unlinked);
            searches.add(search.sql);
            // Only the twins judge the others. Under the reference, a sealed content table turns search off.
            return { ...search, dependsOnOrder: !isPlain || hasReference, cannotFail: true };
          }
          const drawOther = () =>
            chain.tables.length > 0 && chain.random.chance(QUERIES_OF_CHAIN) ? drawChainQuery() : drawQuery();
          const query = summary && summing.chance(QUERIES_OF_SUMMARY) ? drawSummaryQuery() : drawOther();
          // The reference must fail alike, but a copy's plan may meet other values.
          return { ...query, dependsOnOrder: query.dependsOnOrder || (hasReference && !query.cannotFail) };
        },
        description: {
          definitions,
          indexing,
          isAnalysed,
          policy,
          role,
          summed: [0, 1].map((side) => summary?.fill(side)),
        },
      };
    },
  };
}

function drawRelations(random) {
  const tables = [];
  const unfiltered = () => tables.filter(({ filter }) => !filter);
  for (let at = 0, count = random.between(2, 3); at < count; at++)
    tables.push(drawTable(random, `t${at}`, unfiltered()));
  const viewsOf = (bases, percent) =>
    bases.flatMap((base) => (random.chance(percent) ? drawView(random, base, unfiltered()) : []));
  const views = viewsOf(tables, 40);
  return { tables, relations: [...tables, ...views, ...viewsOf(views, 20)] };
}

/** The tables that `via` joins, if this world has any, and views of them. They keep `random` for all their draws. */
function drawLinked(random, others) {
  const unfiltered = others.filter(({ filter }) => !filter);
  const tables = [];
  for (const place of random.chance(WORLDS_WITH_CHAIN) ? drawChain(random) : []) {
    const parents = place.links.map(({ parent }) => tables.find(({ name }) => name === parent));
    tables.push(drawTable(random, place.name, unfiltered, place, parents));
  }
  const views = tables.flatMap((base) => (random.chance(10) ? drawView(random, base, unfiltered) : []));
  return { random, tables, relations: [...tables, ...views] };
}

function writeTwins(random, twins, { tables, chain, summary, definitions, indexing, isAnalysed }) {
  const databases = twins.map((file) => new DatabaseSync(`${file}.new`, { enableForeignKeyConstraints: false }));
  for (const [side, database] of databases.entries()) {
    provideRegexp(database);
    database.exec(`PRAGMA synchronous = OFF; BEGIN; ${hiddenTables(random, side)}; ${definitions.join(";")}`);
  }
  for (const table of tables) fill(random, table, databases);
  for (const table of chain.tables) {
    fill(chain.random, table, databases);
    const counts = databases.map((database) => countRows(database, table));
    table.hasBothKindsOfRow = counts.some(({ visible, stored }) => visible > 0 && visible < stored);
  }
  for (const [side, database] of databases.entries()) {
    for (const sql of summary?.fill(side) ?? []) database.exec(sql);
    database.exec(`${indexing.join(";")}; ${isAnalysed ? "ANALYZE;" : ""} COMMIT`);
    database.close();
    renameSync(`${twins[side]}.new`, twins[side]);
  }
}

/** Renames the collation of each column that is marked for it, to one that SQLite lacks. */
function loseCollation(file) {
  const database = new DatabaseSync(file, { defensive: false });
  database.exec(`PRAGMA synchronous = OFF; PRAGMA writable_schema = ON;
    UPDATE sqlite_schema SET sql = replace(sql, 'COLLATE "BINARY"', 'COLLATE LOCALIZED') WHERE type = 'table'`);
  database.close();
}

/** Its groups have their columns' types. A figure has no affinity, which only an expression in a view can give. */
function summaryInOracle({ columns, rule, rows }) {
  const types = { id: "INTEGER", c: "TEXT", mean: "REAL", n: rule.computed && "REAL" };
  const items = columns.map((name) => `${rule.by.includes(name) ? "" : "+"}${name} AS ${name}`);
  return [
    `CREATE TABLE "rows of summary" (${columns.map((name) => `${name} ${types[name] ?? ""}`)})`,
    `INSERT INTO "rows of summary" VALUES ${rows}`,
    `CREATE VIEW ${SUMMARY} AS SELECT ${items} FROM "rows of summary"`,
  ];
}

function summaryAsRelation({ columns, rows }) {
  const stored = columns.map((name) => ({ name }));
  const filter = "id c who tenant x same summed";
  return { name: SUMMARY, columns: stored, stored, computed: [], filter, size: rows.length, hasTraps: true, sql: [] };
}

const publicNames = (columns) => columns.flatMap(({ name, secret }) => (secret ? [] : name));

function ruleFor({ columns, computed, filter }) {
  return {
    public_columns: publicNames(columns),
    masks: Object.fromEntries(columns.flatMap(({ name, secret }) => (secret?.mask ? [[name, secret.mask]] : []))),
    computed: Object.fromEntries(computed.map(({ name, sql }) => [name, sql])),
    rows: filter,
  };
}

function asCallerSeesIt({ name, columns, computed, size, hasTraps, sql: [, ...indexes] }) {
  const namesOf = (some) => some.map((column) => column.name);
  const names = namesOf([...columns, ...computed]);
  const shown = publicNames(columns);
  const indexed = indexes.flatMap((index) => index.match(/\w+/g)).filter((word) => shown.includes(word));
  return { name, size, hasTraps, names, shown, indexed, computed: namesOf(computed) };
}
