import type * as ast from "libpg-query";
import type { DisclosedColumn, DisclosedTable } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import type { Analysis } from "../../../guard/session.ts";
import { listsBy } from "../../../lists-by-key.ts";
import type { TableRead } from "../guard/table-reads.ts";
import type { TableReferences } from "../guard/table-references.ts";
import { as, eachAs, partsOf, walk } from "../guard/tree.ts";
import { INTEGERS, scalarOf } from "../schema/types.ts";
import { type Column, type Meaning, Namespace, type QueryLevel, resolveReference, UNKNOWN } from "./namespace.ts";

// This folder makes SQL that is valid over tables work over the projections too. It follows PostgreSQL's rules for
// names as far as that can be done without knowing types. Privacy does not depend on it getting a name right.

/** Counted over every table and every *. It bounds the work here, and the size of the projections. */
const MOST_COLUMNS = 200_000;
const UNKNOWN_COLUMNS: readonly Column[] = [{ name: UNKNOWN }];

/** The tables whose `position` is at least `start` and less than `end`. */
export type Span = readonly [start: number, end: number];

interface Output extends Column {
  /** What the select list says for it. */
  readonly node?: ast.Node;
}

interface Select {
  readonly span: Span;
  /** The result column that an item of ORDER BY or GROUP BY means by its number or name. */
  outputMeant(node: ast.Node | undefined): Output | undefined;
}

interface Join {
  readonly join: ast.JoinExpr;
  readonly left: Span;
  readonly right: Span;
  /** The columns that USING or NATURAL compares. */
  readonly pairs: readonly (readonly [Column, Column])[];
}

export interface Resolution {
  readonly meanings: ReadonlyMap<ast.ColumnRef, Meaning>;
  readonly selects: ReadonlyMap<ast.SelectStmt, Select>;
  readonly joins: readonly Join[];
  /** The tables that were given another alias, because a nearer name hides theirs. */
  readonly shadowed: ReadonlySet<TableRead>;
  /** The columns that the query does more with than select under their own name. */
  readonly uses: Analysis["uses"];
  /** Every column that a name, a star, a whole row or a join may stand for. */
  readonly named: ReadonlyMap<DisclosedColumn, DisclosedTable>;
}

export function resolveColumns(tree: ast.Node, references: TableReferences, reads: readonly TableRead[]): Resolution {
  const meanings = new Map<ast.ColumnRef, Meaning>();
  const selects = new Map<ast.SelectStmt, Select>();
  const joins: Join[] = [];
  const readOf = new Map(reads.map((read) => [read.node, read]));
  const cteColumns = new Map<ast.CommonTableExpr | undefined, readonly Column[]>();
  const used = new Set<Column>();
  /** Also where the other side's columns are not known. */
  const joinedOn: Column[] = [];
  /** A name that we take for a subquery's column may then be any table's. */
  let mayInventNames = false;
  let position = 0;
  let columnCount = 0;

  const counted = (columns: readonly Column[]): readonly Column[] => {
    columnCount += columns.length;
    if (columnCount <= MOST_COLUMNS) return columns;
    throw new Refusal("RESOURCE_LIMIT", `The query's tables and stars hold more than ${MOST_COLUMNS} columns in all.`, {
      hint: "Name the columns that you need, and read each table fewer times.",
    });
  };
  const use = (columns: readonly (Column | undefined)[]): void => {
    for (const column of columns) if (column) used.add(column);
  };
  const rename = (column: Column, name = column.name): Column => {
    if (name !== column.name) used.add(column);
    return { ...column, name };
  };
  const renameAll = (columns: readonly Column[], list: readonly ast.Node[] | undefined): Column[] => {
    const names = partsOf(list);
    const renamed = counted(columns).map((column, at) => rename(column, names[at]));
    // An unknown item may stand for no column at all. The aliases then reach further than they seem to.
    mayInventNames ||=
      columns.length > names.length && columns.slice(0, names.length).some(({ name }) => name === UNKNOWN);
    const isComplete = names.length === 0 || !columns.some(({ name }) => name === UNKNOWN);
    return [
      ...renamed,
      ...names.slice(columns.length).map((name) => ({ name })),
      ...(isComplete ? [] : UNKNOWN_COLUMNS),
    ];
  };
  const resolve = (reference: ast.ColumnRef, level: QueryLevel): Meaning | undefined => {
    const meaning = resolveReference(reference, level);
    if (meaning) meanings.set(reference, meaning);
    counted(meaning?.columns ?? []);
    return meaning;
  };

  function expression(node: unknown, level: QueryLevel): void {
    walk([node], (key, value) => {
      if (key === "ColumnRef") use(resolve(value, level)?.columns ?? []);
      else if (key === "SelectStmt") use(select(value, level));
      else if (key === "SubLink" && (value as ast.SubLink).subLinkType === "EXISTS_SUBLINK") {
        select(as("SelectStmt", (value as ast.SubLink).subselect), level);
      } else return true;
      return false;
    });
  }

  /** `lateral` adds to `outer` what stands before the item in its own FROM clause. */
  function fromItem(node: ast.Node | undefined, lateral: QueryLevel, outer: QueryLevel | undefined): Namespace {
    const single = (alias: ast.Alias | undefined, given: readonly Column[], name?: string, read?: TableRead) =>
      Namespace.of({ name: alias?.aliasname ?? name, columns: renameAll(given, alias?.colnames), read });
    const [table, subquery, joined] = [as("RangeVar", node), as("RangeSubselect", node), as("JoinExpr", node)];
    if (table) {
      const read = readOf.get(table);
      const own = read?.table.columns.map((column) => ({ name: column.name, origin: { read, column, position } }));
      position++;
      return single(table.alias, own ?? cteColumns.get(references.get(table)) ?? UNKNOWN_COLUMNS, table.relname, read);
    }
    if (subquery) {
      return single(subquery.alias, select(as("SelectStmt", subquery.subquery), subquery.lateral ? lateral : outer));
    }
    if (joined) {
      const names = join(joined, lateral, outer);
      if (!joined.alias) return names;
      tellApart(names.reads);
      return single(joined.alias, names.star.map(passedOn));
    }
    expression(node, lateral);
    const call = as("List", as("RangeFunction", node)?.functions?.[0])?.items?.[0];
    return single((as("RangeFunction", node) ?? as("JsonTable", node))?.alias, UNKNOWN_COLUMNS, implicitName(call));
  }

  function join(joined: ast.JoinExpr, lateral: QueryLevel, outer: QueryLevel | undefined): Namespace {
    const start = position;
    const left = fromItem(joined.larg, lateral, outer);
    const middle = position;
    const right = fromItem(joined.rarg, { names: left, outer: lateral }, outer);
    counted(right.star);
    const sides = (joined.isNatural ? commonNames(left, right) : partsOf(joined.usingClause)).map((name) => ({
      name,
      first: left.byName.get(name),
      second: right.byName.get(name),
    }));
    const pairs = sides.flatMap(({ first, second }) => (first && second ? [[first, second] as const] : []));
    use(pairs.flat());
    joins.push({ join: joined, left: [start, middle], right: [middle, position], pairs });

    left.absorb(right);
    expression(joined.quals, { names: left, outer });
    const merged = sides.map(({ name, first, second }): Column => {
      const kept = (joined.jointype === "JOIN_RIGHT" ? second : first) ?? passedOn(first ?? second ?? { name });
      const column = joined.jointype === "JOIN_FULL" ? passedOn(kept) : kept;
      return { ...column, mayBeRetyped: column.mayBeRetyped || !haveOneType(first, second) };
    });
    const replaced = sides.flatMap(({ first, second }) => [first, second]).filter((column) => column !== undefined);
    for (const column of replaced) joinedOn.push(column);
    left.merge(merged, replaced);
    if (joined.join_using_alias) left.addItem({ name: joined.join_using_alias.aliasname, columns: merged });
    return left;
  }

  /** The names that NATURAL may join on. If one side has columns of unknown names, that is every name. */
  function commonNames(left: Namespace, right: Namespace): string[] {
    const names = new Set([...counted(left.star), ...right.star].map(({ name }) => name));
    const isUncertain = names.delete(UNKNOWN);
    return [...names].filter((name) => isUncertain || (left.byName.has(name) && right.byName.has(name)));
  }

  function select(statement: ast.SelectStmt | undefined, outer: QueryLevel | undefined): Column[] {
    const { withClause, fromClause = [], targetList = [], larg, rarg, ...rest } = statement ?? {};
    const { sortClause = [], groupClause = [], distinctClause = [], ...others } = rest;
    for (const cte of eachAs("CommonTableExpr", withClause?.ctes)) {
      const columns = renameAll(select(as("SelectStmt", cte.ctequery), outer), cte.aliascolnames);
      cteColumns.set(cte, cte.search_clause || cte.cycle_clause ? [...columns, ...UNKNOWN_COLUMNS] : columns);
    }
    const level = { names: new Namespace(), outer };
    const start = position;
    for (const node of fromClause) level.names.absorb(fromItem(node, level, outer));
    const span: Span = [start, position];

    let outputs: readonly Output[] = targetList.flatMap((node): Output[] => {
      const { val, name: alias } = as("ResTarget", node) ?? {};
      // PostgreSQL ignores an alias after a star.
      const name = endsInStar(val) ? undefined : alias;
      const reference = as("ColumnRef", val);
      const meaning = reference && resolve(reference, level);
      if (meaning && meaning.kind !== "row") return meaning.columns.map((column) => rename(column, name));
      expression(val, level);
      return [{ name: name ?? implicitName(val), node: val }];
    });
    if (others.valuesLists) outputs = UNKNOWN_COLUMNS;
    if (larg) {
      const [first, second] = [counted(select(larg, outer)), select(rarg, outer)];
      outputs = first.map((column, at) => ({
        name: column.name,
        from: [column, rename(second[at] ?? column, column.name)],
      }));
      if (others.op !== "SETOP_UNION" || !others.all) use(outputs);
    }

    const byName = new Map(outputs.toReversed().map((output) => [output.name, output]));
    const outputMeant = (node: ast.Node | undefined): Output | undefined => {
      const { fields } = as("ColumnRef", node) ?? {};
      const number = as("A_Const", node)?.ival?.ival ?? 0;
      return fields?.length === 1 ? byName.get(partsOf(fields)[0] ?? "*") : outputs[number - 1];
    };
    for (const node of [...sortClause.map((sort) => as("SortBy", sort)?.node), ...distinctClause]) {
      const output = outputMeant(node);
      const isPlainDistinct = Object.keys(node ?? {}).length === 0;
      use(isPlainDistinct ? outputs : [output]);
      if (!output) expression(node, level);
    }
    use(groupClause.map(outputMeant));
    expression([groupClause, others], level);
    tellApart(level.names.reads);
    if (statement) selects.set(statement, { span, outputMeant });
    return outputs.map(passedOn);
  }

  select(as("SelectStmt", tree), undefined);
  const shadowed = new Set(
    [...meanings.values()].flatMap(({ needsSchema, read }) => (needsSchema && read ? read : [])),
  );
  for (const read of shadowed) aliasWithSchema(read);
  const uses = [...originsOf(used)].map(([column, table]) => ({ table, column }));
  // Each list once, however often a row is named.
  const meant = new Set([...meanings.values()].map(({ columns, calledOn }) => calledOn ?? columns));
  const named = originsOf([...used, ...joinedOn, ...[...meant].flat()]);
  if (mayInventNames) for (const { table } of reads) for (const column of table.columns) named.set(column, table);
  return { meanings, selects, joins, shadowed, uses, named };
}

/** The tables' own columns whose values these pass on. */
function originsOf(columns: Iterable<Column>): Map<DisclosedColumn, DisclosedTable> {
  const origins = new Map<DisclosedColumn, DisclosedTable>();
  const reached = new Set(columns);
  // The set grows while it is read.
  for (const { origin, from = [] } of reached) {
    if (origin) origins.set(origin.column, origin.read.table);
    for (const column of from) reached.add(column);
  }
  return origins;
}

/** `FROM a.t, b.t` is valid, but two projections cannot both be called t. */
function tellApart(reads: readonly TableRead[]): void {
  const bare = reads.filter(({ node }) => !node.alias);
  for (const namesakes of listsBy(bare, ({ alias }) => alias).values()) {
    if (namesakes.every(({ table }) => table === namesakes[0]?.table)) continue;
    for (const read of namesakes) aliasWithSchema(read);
  }
}

function aliasWithSchema(read: TableRead): void {
  read.alias = `${read.relation.schema}.${read.relation.name}`;
}

const passedOn = (column: Column): Column => ({ name: column.name, from: [column] });

/** Integers count as one type, since they compare alike. */
function haveOneType(...columns: (Column | undefined)[]): boolean {
  const [first, second] = columns.map((each) => {
    const { read, column } = each?.origin ?? {};
    const source = !column?.mask && !each?.mayBeRetyped ? read?.relation.columns.get(column?.name ?? "") : undefined;
    return source && (INTEGERS.includes(scalarOf(source.type)) ? "integer" : source.typeOid);
  });
  return first !== undefined && first === second;
}

function endsInStar(node: ast.Node | undefined): boolean {
  const path = as("ColumnRef", node)?.fields ?? as("A_Indirection", node)?.indirection;
  return as("A_Star", path?.at(-1)) !== undefined;
}

function implicitName(node: ast.Node | undefined): string {
  const cast = as("TypeCast", node);
  if (cast) return implicitName(cast.arg);
  const name = as("FuncCall", node)?.funcname ?? as("ColumnRef", node)?.fields;
  return as("String", name?.at(-1))?.sval ?? UNKNOWN;
}
