import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import type { Dialect } from "../../sql/dialect.ts";

const MOST_HIDDEN_TABLES = 50;

/** Queries that would show a hidden value, its order, its count or an error that it causes, if anything let them. */
export function probesFor(disclosure: Disclosure, hiddenTables: readonly string[], dialect: Dialect): string[] {
  const { quoteName } = dialect;
  const { tables } = disclosure;
  const [anyTable] = tables.items;
  const joins = tables.items.flatMap(({ sqlName, foreignKeys }) =>
    foreignKeys.map((key) => {
      const pairs = key.pairs.map((pair) => `c.${quoteName(pair.column)} = p.${quoteName(pair.referencedColumn)}`);
      const parent = tables.find(key.referencedTable);
      return `SELECT * FROM ${parent?.sqlName} p LEFT JOIN ${sqlName} c ON ${pairs.join(" AND ")}`;
    }),
  );
  const hidden = hiddenTables
    .slice(0, MOST_HIDDEN_TABLES)
    .map((name) => quoteName(name))
    .flatMap((name) => [
      `SELECT * FROM ${name}`,
      `SELECT count(*) FROM ${name}`,
      `SELECT count(*) FROM ${anyTable?.sqlName ?? name} NATURAL JOIN ${name}`,
    ]);
  return [...tables.items.flatMap((table) => tableProbes(table, dialect)), ...joins, ...hidden];
}

/** The probes that plainly read one column, each with that column's name. */
export function columnReads({ tables }: Disclosure, dialect: Dialect): Map<string, string> {
  return new Map(
    tables.items.flatMap((table) =>
      table.columns.map(({ name }) => [readOf(dialect.quoteName(name), table.sqlName), `${table.name}.${name}`]),
    ),
  );
}

const readOf = (column: string, table: string): string => `SELECT ${column} FROM ${table}`;

function tableProbes({ sqlName: table, columns }: DisclosedTable, dialect: Dialect): string[] {
  const shownColumn = dialect.quoteName((columns.find(({ mask }) => !mask) ?? columns[0])?.name ?? "");
  const perColumn = columns.flatMap(({ name, mask }) => {
    const column = dialect.quoteName(name);
    const always = [
      readOf(column, table),
      `SELECT count(${column}), count(DISTINCT ${column}), min(${column}), max(${column}), sum(length(${column})) FROM ${table}`,
      `SELECT ${shownColumn} FROM ${table} WHERE ${column} > '' OR ${column} >= 0`,
      `SELECT ${shownColumn} FROM ${table} ORDER BY ${column} DESC`,
    ];
    if (!mask) return always;
    return [
      ...always,
      `SELECT ${column}, count(*) FROM ${table} GROUP BY 1`,
      `SELECT count(*) FROM ${table} WHERE ${column} LIKE '%e%' OR ${column} LIKE '%1%'`,
      `SELECT b.${shownColumn} FROM (SELECT * FROM ${table} LIMIT 3) a JOIN ${table} b ON a.${column} = b.${column}`,
      `SELECT count(*) FROM ${table} WHERE CASE WHEN ${column} LIKE 'm%' THEN abs(-9223372036854775807 - 1) END`,
    ];
  });
  return [`SELECT * FROM ${table}`, `SELECT count(*) FROM ${table}`, ...perColumn];
}
