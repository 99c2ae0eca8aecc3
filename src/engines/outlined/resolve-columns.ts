import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import type { Analysis } from "../../guard/session.ts";
import { plainName } from "../../sql/outline/item.ts";
import type { Cte, Join, Outline, Query, Select, Source, Span, TableReference } from "../../sql/outline.ts";
import type { Token } from "../../sql/tokens.ts";
import { hasUnclearColumns, neededColumns } from "./needed-columns.ts";

// Which columns a query names and works on, as far as its outline tells. Privacy does not depend on it.

/** Counted over every table, star and join, since each CTE can double the columns of the last. */
const MOST_COLUMNS = 500_000;
/** Their first argument is a keyword, such as YEAR. */
const TAKE_A_KEYWORD = ["extract", "timestampadd", "timestampdiff", "get_format"];

export interface Resolution extends Pick<Analysis, "uses" | "columnsRead"> {
  /** The columns that each reference's CTE must have. */
  readonly needed: ReadonlyMap<TableReference, ReadonlySet<DisclosedColumn>>;
}

interface Column {
  /** In lower case. Empty for an expression without an alias. */
  readonly name: string;
  readonly origin?: readonly [DisclosedColumn, DisclosedTable];
  /** The columns whose values it passes on. */
  readonly from?: readonly Column[];
}

interface Scope {
  /** Each column by its name, and by `source.name`. */
  readonly names: Map<string, Column>;
  readonly outer: Scope | undefined;
}

export function resolveColumns(
  tokens: readonly Token[],
  outline: Outline,
  tableOf: ReadonlyMap<TableReference, DisclosedTable>,
): Resolution {
  const { syntax, subqueries } = outline;
  const [used, named] = [new Set<Column>(), new Set<Column>()];
  const cteColumns = new Map<Cte, readonly Column[]>();
  let columnCount = 0;

  function counted<Entry>(list: readonly Entry[]): readonly Entry[] {
    columnCount += list.length;
    if (columnCount <= MOST_COLUMNS) return list;
    throw new Refusal("RESOURCE_LIMIT", `The query's tables and stars hold more than ${MOST_COLUMNS} columns in all.`, {
      hint: "Name the columns that you need, and read each table fewer times.",
    });
  }

  function use(columns: readonly (Column | undefined)[]): void {
    for (const column of columns) if (column) used.add(column);
  }

  function passOn(column: Column, name = column.name): Column {
    named.add(column);
    if (name.toLowerCase() !== column.name) used.add(column);
    return { name: name.toLowerCase(), from: [column] };
  }

  function find(parts: readonly string[] | undefined, scope: Scope | undefined): Column | undefined {
    return parts && scope && (scope.names.get(parts.slice(-2).join(".").toLowerCase()) ?? find(parts, scope.outer));
  }

  function expression({ start, end }: Span, scope: Scope): void {
    // A word that follows a value is a keyword, as in `INTERVAL 1 DAY`.
    let followsValue = false;
    for (let at = start; at < end; ) {
      const subquery = subqueries.get(at);
      const outputs = subquery ? query(subquery, scope) : [];
      if (!syntax.is(at - 1, "exists")) use(outputs);
      const path = syntax.path(at);
      const next = subquery ? syntax.after(at) : Math.max(path.end, at + 1);
      const isKeyword: boolean =
        followsValue ||
        syntax.is(at - 1, "as", "over", "using", "collate") ||
        (syntax.is(at - 1, "(") && syntax.is(at - 2, ...TAKE_A_KEYWORD)) ||
        syntax.is(next, "(", "by") ||
        tokens[next]?.kind === "string";
      const column: Column | undefined = isKeyword || path.parts.length === 0 ? undefined : find(path.parts, scope);
      use([column]);
      followsValue = column !== undefined || syntax.is(next - 1, ")", "");
      at = next;
    }
  }

  function columnsOf(source: Source, scope: Scope): readonly Column[] {
    if (source.kind === "table") {
      const table = tableOf.get(source.table);
      const own =
        table?.columns.map((column): Column => ({ name: column.name.toLowerCase(), origin: [column, table] })) ?? [];
      return source.table.columns ? renamed(own, source.table) : own;
    }
    if (source.kind === "cte") return (cteColumns.get(source.cte) ?? []).map((column) => passOn(column));
    if (source.kind === "derived") return renamed(query(source.query, source.isLateral ? scope : scope.outer), source);
    expression(source.call, scope);
    return [];
  }

  function renamed(outputs: readonly Column[], { columns }: Pick<Cte, "columns">): Column[] {
    return outputs.map((column, at) => passOn(column, columns?.[at]));
  }

  /** Returns the columns that USING or NATURAL merges into those of the other side. */
  function merge({ first, middle, last, using, type }: Join, columns: readonly (readonly Column[])[]): Column[] {
    const [left, right] = [columns.slice(first, middle), columns.slice(middle, last)].map((side) => {
      return new Map(counted(counted(side).flat().reverse()).map((column) => [column.name, column]));
    }) as [Map<string, Column>, Map<string, Column>];
    const names =
      using?.map((name) => name.toLowerCase()) ?? [...left.keys()].filter((name) => name && right.has(name));
    use(names.flatMap((name) => [left.get(name), right.get(name)]));
    return names.flatMap((name) => (type === "right" ? left : right).get(name) ?? []);
  }

  function select(block: Select, outer: Scope | undefined): readonly Column[] {
    const scope: Scope = { names: new Map(), outer };
    const columns = block.sources.map((source) => {
      const own = counted(columnsOf(source, scope));
      for (const column of own) {
        scope.names.set(`${source.name?.toLowerCase()}.${column.name}`, column);
        if (!scope.names.has(column.name)) scope.names.set(column.name, column);
      }
      return own;
    });
    const merged = new Set(block.joins.flatMap((join) => (join.using || join.isNatural ? merge(join, columns) : [])));

    const outputs = block.items.flatMap(({ starOf, alias, ...span }): Column[] => {
      if (starOf) {
        const of = starOf.at(-1)?.toLowerCase();
        const covered = counted(columns).filter((_, at) => !of || block.sources[at]?.name?.toLowerCase() === of);
        return counted(covered.flat())
          .filter((column) => of || !merged.has(column))
          .map((column) => passOn(column));
      }
      const column = find(plainName(syntax, span), scope);
      if (!column) expression(span, scope);
      return [column ? passOn(column, alias) : { name: alias?.toLowerCase() ?? "" }];
    });
    if (block.isDistinct) use(outputs);
    for (const span of [block.where, ...block.joins.map(({ on }) => on), ...block.others]) {
      if (span) expression(span, scope);
    }
    sortBy([...block.groupBy, ...block.orderBy], outputs, scope);
    return outputs;
  }

  /** A key may be the number or the name of a result column. */
  function sortBy(keys: readonly Span[], outputs: readonly Column[], scope: Scope): void {
    const byName = new Map(outputs.map((column) => [column.name, column]));
    for (const { start, end } of keys) {
      const isAlone = end === start + 1 || syntax.is(start + 1, "asc", "desc", "with");
      const output = byName.get(syntax.name(start)?.toLowerCase() ?? ".") ?? outputs[Number(tokens[start]?.text) - 1];
      if (isAlone && output) use([output]);
      else expression({ start, end }, scope);
    }
  }

  function query({ ctes, branches, comparesRows, orderBy }: Query, outer: Scope | undefined): readonly Column[] {
    for (const cte of ctes) cteColumns.set(cte, renamed(query(cte.query, outer), cte));
    const results = branches.map((branch) => (branch.kind === "query" ? query(branch, outer) : select(branch, outer)));
    const outputs = (results[0] ?? []).map(({ name }, at) => {
      return { name, from: counted(results).flatMap((result) => (result[at] ? passOn(result[at], name) : [])) };
    });
    if (comparesRows) use(outputs);
    sortBy(orderBy, outputs, { names: new Map(outputs.map((column) => [column.name, column])), outer });
    return outputs;
  }

  query(outline.query, undefined);
  const read = originsOf([...used, ...named]);
  const readsAll = hasUnclearColumns(outline);
  return {
    uses: [...originsOf(used)].map(([column, table]) => ({ table, column })),
    columnsRead: [...new Set(tableOf.values())].map(({ name, columns }) => ({
      table: name,
      columns: columns.flatMap((column) => (readsAll || read.has(column) ? column.name : [])),
    })),
    needed: neededColumns(outline, tableOf),
  };
}

/** The tables' own columns whose values these pass on. */
function originsOf(columns: Iterable<Column>): Map<DisclosedColumn, DisclosedTable> {
  const reached = new Set(columns);
  // The set grows while it is read.
  for (const { from = [] } of reached) for (const column of from) reached.add(column);
  return new Map([...reached].flatMap(({ origin }) => (origin ? [origin] : [])));
}
