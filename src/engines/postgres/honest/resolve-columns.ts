import type * as ast from "libpg-query";
import type { DisclosedColumn } from "../../../disclosure/disclosure.ts";
import type { ColumnName } from "../../engine.ts";
import type { TableRead } from "../guard/table-reads.ts";
import type { TableReferences } from "../guard/table-references.ts";
import { as, partsOf, walk } from "../guard/tree.ts";

// This folder makes honest SQL work over the masked subqueries as it does over tables. It follows PostgreSQL's rules
// for names as far as they can be told without types. Privacy does not depend on it getting a name right.

/** A column of one table in one FROM clause. */
export interface Origin {
  readonly read: TableRead;
  readonly column: DisclosedColumn;
}

export interface Column {
  readonly name: string;
  /** Set while it is still the table's own column, and has not passed through a subquery. */
  readonly origin?: Origin;
  /** The table columns whose values it passes on unchanged. */
  readonly carries: readonly Origin[];
}

interface Item {
  readonly name: string | undefined;
  readonly columns: readonly Column[];
  readonly read?: TableRead;
}

/** What a FROM clause, or a part of one, brings into scope. */
interface Level {
  readonly items: readonly Item[];
  /** What * gives. */
  readonly columns: readonly Column[];
  readonly outer?: Level;
}

export interface Meaning {
  readonly kind: "column" | "star" | "row";
  readonly columns: readonly Column[];
  /** The table that it names, if it names one. */
  readonly read?: TableRead;
}

export interface Resolution {
  readonly meanings: Map<ast.ColumnRef, Meaning>;
  /** Every SELECT, with the tables of its own FROM clause and what it returns. */
  readonly selects: { select: ast.SelectStmt; reads: TableRead[]; outputs: readonly Column[] }[];
  /** Every join, with the tables on each side and the columns that USING or NATURAL compares. */
  readonly joins: { join: ast.JoinExpr; left: TableRead[]; right: TableRead[]; pairs: [Column, Column][] }[];
  readonly maskedUses: ColumnName[];
  readonly caseBlindUses: string[];
}

const readsOf = ({ items }: Level): TableRead[] => items.flatMap(({ read }) => read ?? []);

export function resolveColumns(tree: ast.Node, references: TableReferences, reads: readonly TableRead[]): Resolution {
  const found: Pick<Resolution, "meanings" | "selects" | "joins"> = { meanings: new Map(), selects: [], joins: [] };
  const cteColumns = new Map<ast.CommonTableExpr | undefined, readonly Column[]>();
  const used = new Map<DisclosedColumn, TableRead>();

  const use = (columns: readonly (Column | undefined)[]): void => {
    for (const { column, read } of columns.flatMap((each) => each?.carries ?? [])) used.set(column, read);
  };
  const rename = (column: Column, name = column.name): Column => {
    if (name !== column.name) use([column].filter(({ carries }) => carries.some((each) => each.column.mask)));
    return { ...column, name };
  };
  const renameAll = (columns: readonly Column[], list: readonly ast.Node[] | undefined): Column[] => {
    const names = partsOf(list);
    const unknown = names.slice(columns.length).map((name) => ({ name, carries: [] }));
    return [...columns.map((column, at) => rename(column, names[at])), ...unknown];
  };
  const resolve = (reference: ast.ColumnRef, level: Level): Meaning | undefined => {
    const meaning = meaningOf(reference, level);
    if (meaning) found.meanings.set(reference, meaning);
    return meaning;
  };

  function expression(node: unknown, level: Level): void {
    walk(node, (key, value) => {
      if (key === "ColumnRef") use(resolve(value, level)?.columns ?? []);
      else if (key === "SelectStmt") use(select(value, level));
      else if (key === "SubLink" && (value as ast.SubLink).subLinkType === "EXISTS_SUBLINK") {
        select(as("SelectStmt", (value as ast.SubLink).subselect), level);
      } else return true;
      return false;
    });
  }

  /** `before` is what LATERAL can see. */
  function fromItem(node: ast.Node | undefined, before: Level): Level {
    const single = (alias: ast.Alias | undefined, given: readonly Column[], name?: string, read?: TableRead): Level => {
      const columns = renameAll(given, alias?.colnames);
      return { items: [{ name: alias?.aliasname ?? name, columns, read }], columns };
    };
    const [table, subquery, joined] = [as("RangeVar", node), as("RangeSubselect", node), as("JoinExpr", node)];
    if (table) {
      const read = reads.find((each) => each.node === table);
      const own = read?.table.columns.map((column) => ({ read, column }));
      const columns = own?.map((origin) => ({ name: origin.column.name, origin, carries: [origin] }));
      return single(table.alias, columns ?? cteColumns.get(references.get(table)) ?? [], table.relname, read);
    }
    if (subquery) {
      return single(
        subquery.alias,
        select(as("SelectStmt", subquery.subquery), subquery.lateral ? before : before.outer),
      );
    }
    if (joined) {
      const level = join(joined, before);
      return joined.alias ? single(joined.alias, level.columns.map(passedOn)) : level;
    }
    expression(node, before);
    return single((as("RangeFunction", node) ?? as("JsonTable", node))?.alias, []);
  }

  function join(joined: ast.JoinExpr, before: Level): Level {
    const left = fromItem(joined.larg, before);
    const right = fromItem(joined.rarg, beside(before, left));
    const names = joined.isNatural ? left.columns.map(({ name }) => name) : partsOf(joined.usingClause);
    const pairs = names.flatMap((wanted): [Column, Column][] => {
      const [first, second] = [left, right].map(({ columns }) => columns.find(({ name }) => name === wanted));
      return first && second ? [[first, second]] : [];
    });
    use(pairs.flat());
    const both = beside({ ...left, outer: before.outer }, right);
    expression(joined.quals, both);
    found.joins.push({ join: joined, left: readsOf(left), right: readsOf(right), pairs });
    const merged = pairs.map(([first, second]) =>
      joined.jointype === "JOIN_FULL" ? passedOn(first) : joined.jointype === "JOIN_RIGHT" ? second : first,
    );
    return { ...both, columns: [...merged, ...both.columns.filter((column) => !pairs.flat().includes(column))] };
  }

  function select(statement: ast.SelectStmt | undefined, outer: Level | undefined): Column[] {
    const { withClause, fromClause = [], targetList = [], larg, rarg, ...rest } = statement ?? {};
    const { sortClause = [], groupClause = [], distinctClause = [], ...others } = rest;
    for (const cte of (withClause?.ctes ?? []).flatMap((node) => as("CommonTableExpr", node) ?? [])) {
      cteColumns.set(cte, renameAll(select(as("SelectStmt", cte.ctequery), outer), cte.aliascolnames));
    }
    let level: Level = { items: [], columns: [], outer };
    for (const node of fromClause) level = beside(level, fromItem(node, level));

    let outputs = targetList.flatMap((node): Column[] => {
      const { val, name } = as("ResTarget", node) ?? {};
      const reference = as("ColumnRef", val);
      const meaning = reference && resolve(reference, level);
      if (meaning && meaning.kind !== "row") return meaning.columns.map((column) => rename(column, name));
      expression(val, level);
      return [{ name: name ?? implicitName(val), carries: [] }];
    });
    if (larg) {
      const [first, second] = [select(larg, outer), select(rarg, outer)];
      outputs = first.map(({ name, carries }, at) => ({
        name,
        carries: [...carries, ...(second[at] ? rename(second[at], name).carries : [])],
      }));
      if (others.op !== "SETOP_UNION" || !others.all) use(outputs);
    }
    for (const node of [...sortClause.map((sort) => as("SortBy", sort)?.node), ...groupClause, ...distinctClause]) {
      const output = outputMeant(node, outputs);
      const isPlainDistinct = Object.keys(node ?? {}).length === 0;
      use(isPlainDistinct ? outputs : [output]);
      if (!output || (node && groupClause.includes(node))) expression(node, level);
    }
    expression(others, level);
    tellApart(readsOf(level));
    if (statement) found.selects.push({ select: statement, reads: readsOf(level), outputs });
    return outputs.map(passedOn);
  }

  select(as("SelectStmt", tree), undefined);
  const uses = [...used].map(([column, read]) => ({ column, read, table: read.table.name }));
  return {
    ...found,
    maskedUses: uses.flatMap(({ table, column }) => (column.mask ? { table, column: column.name } : [])),
    caseBlindUses: uses
      .filter(({ column, read }) => !column.mask && read.relation.columns.get(column.name)?.type.base === "citext")
      .map(({ table, column }) => `${table}.${column.name}`),
  };
}

/** The result column that an item of ORDER BY or GROUP BY means by its number or name. */
export function outputMeant(node: ast.Node | undefined, outputs: readonly Column[]): Column | undefined {
  const fields = as("ColumnRef", node)?.fields;
  if (fields?.length === 1) return outputs.find(({ name }) => name === partsOf(fields)[0]);
  return outputs[(as("A_Const", node)?.ival?.ival ?? 0) - 1];
}

/** `FROM a.t, b.t` is valid, but two subqueries cannot both be called t. */
function tellApart(reads: readonly TableRead[]): void {
  const bare = reads.filter(({ node }) => !node.alias);
  const clashing = bare.filter((read) =>
    bare.some((other) => other.alias === read.alias && other.table !== read.table),
  );
  for (const read of clashing) read.alias = `${read.relation.schema}.${read.alias}`;
}

const passedOn = ({ name, carries }: Column): Column => ({ name, carries });

function beside(left: Level, right: Level): Level {
  return { items: [...left.items, ...right.items], columns: [...left.columns, ...right.columns], outer: left.outer };
}

function implicitName(node: ast.Node | undefined): string {
  const cast = as("TypeCast", node);
  if (cast) return implicitName(cast.arg);
  return partsOf(as("FuncCall", node)?.funcname ?? as("ColumnRef", node)?.fields).at(-1) ?? "?column?";
}

function meaningOf({ fields = [] }: ast.ColumnRef, innermost: Level): Meaning | undefined {
  const levels: Level[] = [];
  for (let level: Level | undefined = innermost; level; level = level.outer) levels.push(level);
  const parts = partsOf(fields);
  const name = parts.length === fields.length ? parts.pop() : undefined;
  const [qualifier, schema] = parts.toReversed();
  const itemCalled = (wanted: string | undefined): Item | undefined =>
    levels
      .flatMap(({ items }) => items)
      .find(({ name, read }) => name === wanted && (!schema || (read?.relation.schema === schema && !read.node.alias)));

  const item = qualifier === undefined ? undefined : itemCalled(qualifier);
  if (qualifier !== undefined && !item) return undefined;
  if (name === undefined) return { kind: "star", columns: (item ?? innermost).columns, read: item?.read };
  const column = (item ? [item] : levels).flatMap(({ columns }) => columns).find((each) => each.name === name);
  if (column) return { kind: "column", columns: [column], read: item?.read };
  const row = item ? undefined : itemCalled(name);
  return row && { kind: "row", columns: row.columns, read: row.read };
}
