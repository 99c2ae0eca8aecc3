import type { ErrorAt, PolicyPath } from "../errors.ts";
import type { Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import type { DisclosedColumn, DisclosedTable, RowFilter } from "./disclosure.ts";
import type { KeyedRule } from "./references.ts";
import { columnResolver } from "./resolve-names.ts";
import type { ForeignKey } from "./source-schema.ts";

/** A list in `via` repeats each parent's filter, so tables that share parents can double it at every step. */
const LONGEST_FOLLOWED_FILTER = 100_000;
const LONGEST_CHAIN = 30;

/** A table whose `filters` are still to be worked out. */
interface Ruled {
  readonly table: DisclosedTable;
  readonly rules: readonly KeyedRule[];
}

/** Gives each table its `filters`, and in `rows` the one condition that they come to. */
export function withRowFilters(
  listed: readonly Ruled[],
  { requiresRows, errorAt }: Role,
  dialect: Dialect,
): DisclosedTable[] {
  const byName = new Map(listed.map((each) => [each.table.name, each]));
  const { filtered } = filterer((name) => byName.get(name), dialect, errorAt);
  const tables = listed.map((each) => filtered(each, []));
  const [first, ...others] = requiresRows ? tables.filter(({ filters }) => filters.length === 0) : [];
  if (!first) return tables;
  const also = others.length > 0 ? ` The same goes for ${others.map(({ name }) => name).join(", ")}.` : "";
  const ways = "Give it a condition, { via: COLUMN } or all, or take the table out of the role.";
  throw errorAt(first.path, `has no \`rows\`, and require_rows is set. ${ways}${also}`);
}

/** The same for one table that is no table's parent. `followed` are those that its `via` leads to, parents first. */
export function followedFilters(
  ruled: Ruled,
  parentCalled: (name: string) => Ruled | undefined,
  dialect: Dialect,
  errorAt: ErrorAt,
): { table: DisclosedTable; followed: DisclosedTable[] } {
  const parents = new Map<string, Ruled | undefined>();
  const once = (name: string): Ruled | undefined =>
    parents.get(name) ?? parents.set(name, parentCalled(name)).get(name);
  const { filtered, done } = filterer(once, dialect, errorAt);
  const table = filtered(ruled, []);
  return { table, followed: [...done.values()].flatMap((each) => (each.table === table ? [] : each.table)) };
}

function filterer(parentCalled: (name: string) => Ruled | undefined, dialect: Dialect, errorAt: ErrorAt) {
  const done = new Map<DisclosedTable, { readonly table: DisclosedTable; readonly chain: number }>();

  /** `children` are the tables that wait for this one's filter. */
  function filtered({ table, rules }: Ruled, children: readonly DisclosedTable[]): DisclosedTable {
    const known = done.get(table);
    if (known) return known.table;
    let chain = 1;

    const follow = (column: string, { role, foreignKeys }: KeyedRule, path: PolicyPath): RowFilter => {
      const key = keyToFollow(column, { ...table, foreignKeys }, path, dialect, errorAt);
      const leads = `${column} leads to ${key.referencedTable}`;
      const ruled = parentCalled(key.referencedTable);
      if (!ruled) throw errorAt(path, `${leads}, which this role does not list. List that table, with \`rows\`.`);
      const parent = ruled.table;
      const line = [...children, table];
      if (line.includes(parent)) {
        const cycle = [...line.slice(line.indexOf(parent)), parent].map(({ name }) => name).join(" to ");
        throw errorAt(path, `a cycle: ${cycle}. Give one of these tables a condition in the place of \`via\`.`);
      }
      const tooLong = `\`via\` leads through more than ${LONGEST_CHAIN} tables. Give one of them a condition.`;
      if (line.length >= LONGEST_CHAIN) throw errorAt(path, tooLong);
      const { rows } = filtered(ruled, line);
      if (rows === undefined) throw errorAt(path, `${leads}, which has no row filter to follow. Give that table one.`);
      chain = Math.max(chain, 1 + (done.get(parent)?.chain ?? 0));
      if (chain > LONGEST_CHAIN) throw errorAt(path, tooLong);
      if (rows.length > LONGEST_FOLLOWED_FILTER) {
        throw errorAt(path, `${leads}, whose filter comes to over 100,000 characters of SQL. Follow fewer keys.`);
      }
      return { kind: "via", role, path, column, key, ...viaSql(table, key, { ...parent, rows }, dialect) };
    };

    const filters = rules.flatMap((written): RowFilter[] => {
      const { role } = written;
      const { rows } = written.rule;
      const path = [...written.path, "rows"];
      if (rows?.kind !== "via") return rows ? [{ ...rows, role, path }] : [];
      const keys = rows.columns.map((column, at) => follow(column, written, [...path, "via", ...(at > 0 ? [at] : [])]));
      return rows.sql ? [...keys, { kind: "condition", sql: rows.sql, role, path: [...path, "where"] }] : keys;
    });
    const conditions = [...new Set(filters.flatMap((filter) => (filter.kind === "all" ? [] : filter.sql)))];
    const rows = conditions.length > 1 ? conditions.map(enclosed).join(" AND ") : conditions[0];
    const result = { ...table, filters, rows };
    done.set(table, { table: result, chain });
    return result;
  }

  return { filtered, done };
}

/** The line break ends a comment. `vetRules` makes sure that the SQL cannot close the parenthesis itself. */
const enclosed = (sql: string): string => `(${sql}\n)`;

/** A column of a composite key stands for the whole key, unless it is a key alone too. `references` comes first. */
export function keysFollowedBy(column: string, { foreignKeys }: DisclosedTable): ForeignKey[] {
  const keys = foreignKeys.filter(({ pairs }) => pairs.some((pair) => pair.column === column));
  const alone = keys.filter(({ pairs }) => pairs.length === 1);
  const best = [alone.filter(({ isFromPolicy }) => isFromPolicy), alone, keys].find(({ length }) => length > 0);
  return [...new Map(best?.map((key) => [JSON.stringify(key), key])).values()];
}

function keyToFollow(
  written: string,
  table: DisclosedTable,
  path: PolicyPath,
  dialect: Dialect,
  errorAt: ErrorAt,
): ForeignKey {
  const { name } = columnResolver(table, dialect, errorAt).one(written, path);
  const [key, ...rivals] = keysFollowedBy(name, table);
  if (!key) throw errorAt(path, `${name} is no foreign key. Declare it with references: { ${name}: TABLE.COLUMN }.`);
  if (rivals.length === 0) return key;
  const parents = [key, ...rivals].map(({ referencedTable }) => referencedTable).join(" and ");
  throw errorAt(
    path,
    `${name} is in several foreign keys, to ${parents}. Name a column that is in only one, or write a condition.`,
  );
}

/** The subquery does not depend on the child's row, so an engine runs it once. NULL is in no set. */
function viaSql(
  child: DisclosedTable,
  { pairs, isFromPolicy }: ForeignKey,
  parent: DisclosedTable & { readonly rows: string },
  { quoteName, referenceSql }: Dialect,
): { sql: string; ownKey: string; visibleKeys: string } {
  const columnOf = ({ columns }: DisclosedTable, wanted: string): DisclosedColumn =>
    columns.find(({ name }) => name === wanted) as DisclosedColumn;
  const references = pairs.map(({ column, referencedColumn }) =>
    referenceSql(columnOf(child, column), columnOf(parent, referencedColumn)),
  );
  const keys = pairs.map(({ referencedColumn }) => quoteName(referencedColumn));
  const source = (isFromPolicy ? undefined : parent.withoutHeirs) ?? parent.sqlName;
  const visibleKeys = `SELECT ${keys.join(", ")} FROM ${source} WHERE ${enclosed(parent.rows)}`;
  const ownKey = `(${references.join(", ")})`;
  return { sql: `${ownKey} IN (${visibleKeys})`, ownKey, visibleKeys };
}
