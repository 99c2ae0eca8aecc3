import { renameSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { provideRegexp } from "../../src/engines/sqlite/file/regexp.ts";
import { nameMaker } from "./sqlite-names.ts";
import { openOracle } from "./sqlite-oracle.ts";
import { VARIABLES } from "./sqlite-owner-sql.ts";
import { queryMaker } from "./sqlite-queries.ts";
import { fill, hiddenTables } from "./sqlite-rows.ts";
import { drawSearch, drawSearchTable } from "./sqlite-search.ts";
import { drawTable } from "./sqlite-tables.ts";
import { drawView } from "./sqlite-views.ts";

export function sqliteFlavour(folder) {
  const twins = [join(folder, "first.db"), join(folder, "second.db")];
  let oracle;
  return {
    twins,
    build(random) {
      const { tables, relations } = drawRelations(random);
      const definitions = relations.flatMap(({ sql }) => sql);
      const isAnalysed = random.chance(50);
      const searched = tables.flatMap((base) =>
        random.chance(base.filter ? 8 : 35) ? drawSearchTable(random, base) : [],
      );
      const indexing = searched.flatMap(({ sql }) => sql);
      writeTwins(random, twins, { tables, definitions, indexing, isAnalysed });
      oracle?.close();
      oracle = openOracle(twins, relations);
      // After the oracle has read them, with the BINARY that stands in for it.
      for (const file of twins) loseCollation(file);

      const rules = relations.map((relation) => [relation.name, { ...ruleFor(relation), sealed: random.chance(10) }]);
      const policyWith = (extra) => ({
        tables: Object.fromEntries([
          ...rules.map(([name, rule]) => [name, { ...rule, ...extra }]),
          ...searched.map(({ name, rule }) => [name, rule]),
        ]),
        denied_tables: ["secrets"],
      });
      const drawQuery = queryMaker(random, relations.map(asCallerSeesIt), nameMaker(random, relations));
      // A third server is slow, and the oracle asks nearly the same question.
      const hasReference = random.chance(15);
      for (const table of searched) {
        if (table.isExternal && rules.some(([name, rule]) => name === table.base && rule.sealed)) table.isOpen = false;
      }
      const searches = new Set();
      return {
        policy: policyWith({}),
        referencePolicy: hasReference ? policyWith({ sealed: true }) : undefined,
        variables: VARIABLES,
        oracle: (sql, parameters) => (searches.has(sql) ? oracle.askSource : oracle.ask)(sql, parameters),
        nextQuery() {
          if (searched.length > 0 && random.chance(10)) {
            const { isPlain, ...search } = drawSearch(random, random.pick(searched), relations);
            searches.add(search.sql);
            // Only the twins judge the others. Under the reference, a sealed content table turns search off.
            return { ...search, dependsOnOrder: !isPlain || hasReference, cannotFail: true };
          }
          const query = drawQuery();
          // The reference must fail alike, but a copy's plan may meet other values.
          return { ...query, dependsOnOrder: query.dependsOnOrder || (hasReference && !query.cannotFail) };
        },
        description: { definitions, indexing, isAnalysed, ...policyWith({}) },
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

function writeTwins(random, twins, { tables, definitions, indexing, isAnalysed }) {
  const databases = twins.map((file) => new DatabaseSync(`${file}.new`));
  for (const [side, database] of databases.entries()) {
    provideRegexp(database);
    database.exec(`PRAGMA synchronous = OFF; BEGIN; ${hiddenTables(random, side)}; ${definitions.join(";")}`);
  }
  for (const table of tables) fill(random, table, databases);
  for (const [side, database] of databases.entries()) {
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

const publicNames = (columns) => columns.flatMap(({ name, secret }) => (secret ? [] : name));

function ruleFor({ columns, computed, filter }) {
  return {
    public_columns: publicNames(columns),
    masks: Object.fromEntries(columns.flatMap(({ name, secret }) => (secret?.mask ? [[name, secret.mask]] : []))),
    computed: Object.fromEntries(computed.map(({ name, sql }) => [name, sql])),
    rows: filter,
  };
}

function asCallerSeesIt({ name, columns, computed, size, hasTenants, sql: [, ...indexes] }) {
  const namesOf = (some) => some.map((column) => column.name);
  const names = namesOf([...columns, ...computed]);
  const shown = publicNames(columns);
  const indexed = indexes.flatMap((index) => index.match(/\w+/g)).filter((word) => shown.includes(word));
  return { name, size, hasTenants, names, shown, indexed, computed: namesOf(computed) };
}
