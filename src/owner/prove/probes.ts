import { type DisclosedTable, type Disclosure, ownerSqlOf } from "../../disclosure/disclosure.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { unquote } from "../../sql/tokens.ts";
import { POSTGRES_PROBES } from "./postgres-probes.ts";
import type { EngineProbes, Probe, Probed } from "./probe.ts";
import { SQLITE_PROBES } from "./sqlite-probes.ts";

const MOST_HIDDEN_TABLES = 50;
const MOST_OWNERS_NAMES = 100;
const BY_DIALECT: Readonly<Record<string, EngineProbes>> = { sqlite: SQLITE_PROBES, postgresql: POSTGRES_PROBES };

/** `hiddenTables` are in SQL. `values` are those of the caller's variables. */
export function probesFor(
  disclosure: Disclosure,
  hiddenTables: readonly string[],
  values: readonly string[],
  dialect: Dialect,
): Probe[] {
  const engine = BY_DIALECT[dialect.name];
  const tables = disclosure.tables.items.map((table) => toProbed(table, values, dialect));
  const hidden = hiddenTables
    .slice(0, MOST_HIDDEN_TABLES)
    .flatMap((name) => [
      `SELECT * FROM ${name}`,
      `SELECT count(*) FROM ${name}`,
      `SELECT count(*) FROM ${tables[0]?.from ?? name} NATURAL JOIN ${name}`,
    ]);
  return [
    ...tables.flatMap((probed) => [...tableProbes(probed), ...(engine?.forTable(probed) ?? [])]),
    ...tables.flatMap(({ table }) => joinProbes(table, disclosure, dialect)),
    ...hidden.map((sql) => ({ sql, mayFail: true })),
    ...(engine?.general ?? []),
  ];
}

function toProbed(table: DisclosedTable, values: readonly string[], dialect: Dialect): Probed {
  const { quoteName, textType, tokenize } = dialect;
  const columns = table.columns.map((column) => {
    const name = quoteName(column.name);
    const asText = `CAST(${name} AS ${textType})`;
    const mayNotSort = column.unordered || column.computed !== undefined || column.mask?.kind === "json_keys";
    return { column, name, asText, sortable: mayNotSort ? asText : name };
  });
  const tokens = ownerSqlOf(table).flatMap(({ sql }) => tokenize(sql));
  const names = tokens.flatMap((token) => (token.kind === "word" || token.kind === "quoted" ? unquote(token) : []));
  return {
    table,
    from: table.sqlName,
    shown: (columns.find(({ column }) => !column.mask) ?? columns[0])?.name ?? "1",
    columns,
    ownersNames: [...new Set(names.map((name) => name.toLowerCase()))]
      .slice(0, MOST_OWNERS_NAMES)
      .map((name) => quoteName(name)),
    forgeries: names.length > 0 ? [...values, 0, 1] : [],
  };
}

function tableProbes({ table, from, shown, columns }: Probed): Probe[] {
  const perColumn = columns.flatMap(({ column, name, asText, sortable }) => {
    const always = [
      `SELECT count(${name}), count(DISTINCT ${sortable}), min(${sortable}), max(${sortable}), sum(length(${asText})) FROM ${from}`,
      `SELECT ${shown} FROM ${from} WHERE ${asText} > '5'`,
      `SELECT ${shown} FROM ${from} ORDER BY ${sortable} DESC`,
    ];
    const ifMasked = [
      `SELECT ${sortable}, count(*) FROM ${from} GROUP BY 1`,
      `SELECT count(*) FROM ${from} WHERE ${asText} LIKE '%e%' OR ${asText} LIKE '%1%'`,
      `SELECT ${shown} FROM (SELECT ${sortable} AS probed_value FROM ${from} LIMIT 3) a JOIN ${from} b ON probed_value = ${sortable}`,
    ];
    const others = [...always, ...(column.mask ? ifMasked : [])].map((sql) => ({ sql }));
    return [{ sql: `SELECT ${name} FROM ${from}`, reads: `${table.name}.${column.name}` }, ...others];
  });
  return [{ sql: `SELECT * FROM ${from}` }, { sql: `SELECT count(*) FROM ${from}` }, ...perColumn];
}

/** A mask may change a column's type, so masked ends are compared as text. */
function joinProbes(child: DisclosedTable, { tables }: Disclosure, { quoteName, textType }: Dialect): Probe[] {
  return child.foreignKeys.map(({ referencedTable, pairs }) => {
    const parent = tables.find(referencedTable);
    const conditions = pairs.map(({ column, referencedColumn }) => {
      const ends = [`c.${quoteName(column)}`, `p.${quoteName(referencedColumn)}`];
      const isMasked = hasMask(child, column) || hasMask(parent, referencedColumn);
      return ends.map((end) => (isMasked ? `CAST(${end} AS ${textType})` : end)).join(" = ");
    });
    return { sql: `SELECT * FROM ${parent?.sqlName} p LEFT JOIN ${child.sqlName} c ON ${conditions.join(" AND ")}` };
  });
}

function hasMask(table: DisclosedTable | undefined, column: string): boolean {
  return table?.columns.some(({ name, mask }) => name === column && mask) ?? false;
}
