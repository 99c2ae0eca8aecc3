import { addTo } from "../../lists-by-key.ts";
import { readItem } from "./item.ts";
import type { Cte, Join, Outline, Query, Select, Source, TableReference } from "./shape.ts";
import type { Span, Syntax } from "./syntax.ts";

/** What is nested deeper is not read, so that the stack holds. */
const MOST_DEPTH = 256;
export const SET_OPERATORS = ["union", "intersect", "except"];
const JOINS = ["join", "straight_join"];
const BEFORE_JOIN = ["natural", "inner", "cross", "left", "right", "full", "outer"];
const HINTS = ["use", "force", "ignore"];
const NO_ALIAS = [...JOINS, ...BEFORE_JOIN, ...HINTS, "on", "using", "for", "into", "lock", "procedure"];
const WORDS_AFTER_LIMIT = ["all", "null", "rows"];
const COUNTS: readonly (string | undefined)[] = ["number", "parameter"];
const SELECT_OPTION =
  /^(all|distinct(row)?|high_priority|straight_join|sql_((small|big|buffer)_result|(no_)?cache|calc_found_rows))$/;
const EMPTY_QUERY: Query = { kind: "query", ctes: [], branches: [], comparesRows: false, orderBy: [] };
const EMPTY_SELECT: Select = {
  ...{ kind: "select", isDistinct: false, items: [], sources: [], joins: [] },
  ...{ groupBy: [], orderBy: [], others: [] },
};

type Draft<Shape> = { -readonly [Key in keyof Shape]: Shape[Key] };

/** The CTEs in reach, by their names in lower case. */
interface Scope {
  readonly ctes: Map<string, Cte[]>;
  readonly outer: Scope | undefined;
  readonly depth: number;
}

interface From {
  readonly sources: Source[];
  readonly joins: Join[];
}

export class OutlineReader implements Outline {
  readonly tables: TableReference[] = [];
  readonly selects: Select[] = [];
  readonly subqueries = new Map<number, Query>();
  renamesSources = false;
  isTooDeep = false;
  readonly query: Query;
  readonly syntax: Syntax;
  readonly #openings: ReadonlySet<number>;
  readonly #isSameName: (a: string, b: string) => boolean;

  constructor(syntax: Syntax, isSameName: (a: string, b: string) => boolean) {
    this.syntax = syntax;
    this.#openings = openingsOfQueries(syntax);
    this.#isSameName = isSameName;
    const end = syntax.tokens.findLastIndex(({ text }) => text !== ";") + 1;
    this.query = this.#query({ start: 0, end }, undefined);
    this.tables.sort((a, b) => a.start - b.start);
  }

  #query(span: Span, outer: Scope | undefined): Query {
    const { syntax } = this;
    const scope: Scope = { ctes: new Map(), outer, depth: (outer?.depth ?? 0) + 1 };
    if (this.#passesDepth(scope)) return EMPTY_QUERY;
    const [ctes, start] = syntax.is(span.start, "with") ? this.#with(span, scope) : [[], span.start];
    const body = { start, end: span.end };
    const operators = syntax.outermost(body).filter((at) => syntax.is(at, ...SET_OPERATORS));
    let orderBy: Span[] = [];
    const branches = syntax.split(body, operators).map(({ start, end }) => {
      const at = syntax.is(start, "all", "distinct") ? start + 1 : start;
      const clauses = this.#clauses({ start: at, end });
      const isNested = syntax.is(at, "(");
      if (isNested || operators.length > 0) {
        orderBy = this.#expressions(syntax.list(clauses.get("order")), scope);
        clauses.delete("order");
      }
      return isNested ? this.#query(syntax.inside(at), scope) : this.#select(clauses, scope);
    });
    const comparesRows = operators.some((at) => !syntax.is(at, "union") || !syntax.is(at + 1, "all"));
    return { kind: "query", ctes, branches, comparesRows, orderBy };
  }

  /** Adds the CTEs to the scope. Also returns where the query goes on. */
  #with({ start, end }: Span, scope: Scope): [Cte[], number] {
    const { syntax } = this;
    const isRecursive = syntax.is(start + 1, "recursive");
    const bodies = new Map<Draft<Cte>, Span>();
    let at = isRecursive ? start + 1 : start;
    do {
      const name = syntax.name(at + 1) ?? "";
      const columns = syntax.is(at + 2, "(") ? syntax.names(at + 2) : undefined;
      at = columns ? syntax.after(at + 2) : at + 2;
      if (at >= end || !syntax.is(at, "as") || !syntax.is(at + 1, "(")) break;
      bodies.set({ name, columns, query: EMPTY_QUERY }, syntax.inside(at + 1));
      at = syntax.after(at + 1);
      if (syntax.is(at, "cycle")) while (at < end && !syntax.is(at - 1, "restrict")) at = syntax.after(at);
    } while (syntax.is(at, ","));
    const declare = (cte: Cte): void => addTo(scope.ctes, cte.name.toLowerCase(), cte);
    if (isRecursive) for (const cte of bodies.keys()) declare(cte);
    for (const [cte, body] of bodies) {
      cte.query = this.#query(body, scope);
      if (!isRecursive) declare(cte);
    }
    return [[...bodies.keys()], at];
  }

  /** What follows each clause's keywords, by the first of them. The first clause, with its keyword, is under "". */
  #clauses(span: Span): Map<string, Span> {
    const { syntax } = this;
    const starts = syntax.outermost(span).filter((at, index, all) => {
      const key = syntax.key(at);
      if (key === "from") return !syntax.is(at - 1, "distinct") && !this.#endsNthValue(all[index - 1] ?? at);
      if (key === "group" || key === "order") return syntax.is(at + 1, "by") && !syntax.is(at - 1, "for");
      // It can be a name.
      if (key === "window") return syntax.is(at + 2, "as") && syntax.is(at + 3, "(");
      return syntax.is(at, "where", "having") || startsRowLimit(syntax, at);
    });
    const clauses = syntax.split(span, starts).map(({ start, end }, index): [string, Span] => {
      return [index === 0 ? "" : syntax.key(start - 1), { start: syntax.is(start, "by") ? start + 1 : start, end }];
    });
    return new Map(clauses);
  }

  #endsNthValue(opening: number): boolean {
    return this.syntax.is(opening, "(") && this.syntax.is(opening - 1, "nth_value");
  }

  #select(clauses: ReadonlyMap<string, Span>, scope: Scope): Select {
    const { syntax } = this;
    const head = clauses.get("") as Span;
    const select: Draft<Select> = { ...EMPTY_SELECT };
    const from: From = { sources: [], joins: [] };
    const others = ["having", "window"].flatMap((key) => clauses.get(key) ?? []);
    if (syntax.is(head.start, "select")) {
      let start = head.start + 1;
      for (; SELECT_OPTION.test(syntax.key(start)); start++) select.isDistinct ||= /^dis/.test(syntax.key(start));
      const entries = this.#expressions(syntax.list({ start, end: head.end }), scope);
      select.items = entries.map((entry) => readItem(syntax, entry));
    } else if (syntax.is(head.start, "table")) {
      this.#named(head.start + 1, { takesAlias: false }, scope, from);
      select.items = [{ start: head.start, end: head.start, starOf: [] }];
    } else others.push(head);
    this.#from(clauses.get("from"), scope, from);
    [select.where] = this.#expressions([clauses.get("where") ?? []].flat(), scope);
    select.groupBy = this.#expressions(syntax.list(clauses.get("group")), scope);
    select.orderBy = this.#expressions(syntax.list(clauses.get("order")), scope);
    select.others = this.#expressions(others, scope);
    this.selects.push(Object.assign(select, from));
    return select;
  }

  /** Reads their subqueries. */
  #expressions(spans: Span[], scope: Scope): Span[] {
    for (const { start, end } of spans) {
      for (let at = start; at < end; at++) {
        if (!this.#openings.has(at)) continue;
        this.subqueries.set(at, this.#query(this.syntax.inside(at), scope));
        at = this.syntax.after(at) - 1;
      }
    }
    return spans;
  }

  #from(span: Span | undefined, outer: Scope, from: From): void {
    const scope = { ctes: new Map(), outer, depth: outer.depth + 1 };
    if (!this.#passesDepth(scope)) for (const chain of this.syntax.list(span)) this.#joined(chain, scope, from);
  }

  #passesDepth({ depth }: Scope): boolean {
    this.isTooDeep ||= depth > MOST_DEPTH;
    return depth > MOST_DEPTH;
  }

  /** In `a JOIN b JOIN c ON x ON y`, each condition belongs to the nearest join that has none. */
  #joined(span: Span, scope: Scope, from: From): void {
    const { syntax } = this;
    const first = from.sources.length;
    const [joins, waiting]: [Draft<Join>[], Draft<Join>[]] = [[], []];
    const marks = syntax.outermost(span).filter((at) => {
      return syntax.is(at, "on", "using") || (syntax.is(at, ...JOINS) && !syntax.is(at - 1, "for"));
    });
    let words: string[] = [];
    for (const [index, { start, end: next }] of syntax.split(span, marks).entries()) {
      let end = next;
      while (end > start + 1 && syntax.is(next, ...JOINS) && this.#startsJoin(end - 1)) end--;
      if (index > 0 && syntax.is(start - 1, "on", "using")) {
        const join = waiting.pop();
        const condition = syntax.is(start - 1, "on")
          ? { on: this.#expressions([{ start, end }], scope)[0] }
          : { using: syntax.names(start) };
        if (join) Object.assign(join, condition, { last: from.sources.length });
      } else {
        const middle = from.sources.length;
        if (start < end) this.#source({ start, end }, scope, from);
        const type = (["left", "right", "full"] as const).find((side) => words.includes(side)) ?? "inner";
        const join: Join = { type, first, middle, last: from.sources.length, isNatural: words.includes("natural") };
        if (index > 0) joins.push(join);
        if (index > 0 && !join.isNatural) waiting.push(join);
      }
      words = syntax.outermost({ start: end, end: next }).map((at) => syntax.key(at));
    }
    const around: Join[] = [];
    for (const join of joins) {
      while ((around.at(-1)?.last ?? Infinity) <= join.middle) around.pop();
      join.first = around.at(-1)?.middle ?? first;
      around.push(join);
    }
    for (const join of joins.sort((a, b) => a.last - b.last || b.middle - a.middle)) from.joins.push(join);
  }

  #startsJoin(at: number): boolean {
    return this.syntax.is(at, ...BEFORE_JOIN) && !this.syntax.is(at - 1, "as");
  }

  #source(span: Span, scope: Scope, from: From): void {
    const { syntax } = this;
    const isLateral = syntax.is(span.start, "lateral") && syntax.is(span.start + 1, "(");
    const start = isLateral ? span.start + 1 : span.start;
    const isNested = syntax.is(start, "(");
    let at = isNested ? start : syntax.path(start).end;
    const isCall = !isNested && syntax.is(at, "(");
    const hasPartitions = syntax.is(at, "partition") && syntax.is(at + 1, "(");
    const partitions = hasPartitions ? { start: at, end: syntax.after(at + 1) } : undefined;
    at = partitions?.end ?? (isNested || isCall ? syntax.after(at) : at);
    const afterName = at;
    if (isCall && syntax.is(at, "with") && syntax.is(at + 1, "ordinality")) at += 2;
    if (syntax.is(at, "as")) at++;
    const isClause = syntax.is(at, ...NO_ALIAS) || this.#startsSampleOrMatch(at);
    const name = at < span.end && (at > afterName || !isClause) ? syntax.name(at) : undefined;
    if (name !== undefined) at++;
    const columns = at < span.end && syntax.is(at, "(") ? syntax.names(at) : undefined;
    this.renamesSources ||=
      syntax.is(at, "match_recognize") || (isNested && !this.#openings.has(start) && name !== undefined);

    if (this.#openings.has(start)) {
      from.sources.push({ kind: "derived", name, columns, isLateral, query: this.#query(syntax.inside(start), scope) });
    } else if (isNested) this.#from(syntax.inside(start), scope, from);
    else if (isCall) {
      const [call = span] = this.#expressions([{ start, end: afterName }], scope);
      from.sources.push({ kind: "function", name, columns, call });
    } else if (!syntax.is(start, "dual")) {
      const hints = at < span.end && syntax.is(at, ...HINTS) ? { start: at, end: this.#endOfHints(at) } : undefined;
      this.#named(start, { alias: name, columns, takesAlias: true, hints, partitions }, scope, from);
    }
  }

  #startsSampleOrMatch(at: number): boolean {
    const { syntax } = this;
    return syntax.is(at, "tablesample")
      ? syntax.is(at + 2, "(")
      : syntax.is(at, "match_recognize") && syntax.is(at + 1, "(");
  }

  #endOfHints(start: number): number {
    const { syntax } = this;
    let at = start;
    while (syntax.is(at, ...HINTS)) {
      do at++;
      while (syntax.is(at, "index", "key", "for", "join", "order", "group", "by"));
      if (syntax.is(at, "(")) at = syntax.after(at);
    }
    return at;
  }

  #named(start: number, rest: Omit<TableReference, keyof Span | "parts">, scope: Scope, { sources }: From): void {
    const { parts, end } = this.syntax.path(start);
    const last = parts.at(-1);
    if (last === undefined) return;
    let cte: Cte | undefined;
    for (let each: Scope | undefined = scope; each && !cte && parts.length === 1; each = each.outer) {
      cte = each.ctes.get(last.toLowerCase())?.find(({ name }) => this.#isSameName(name, last));
    }
    const [name, table] = [rest.alias ?? last, { start, end, parts, ...rest }];
    sources.push(cte ? { kind: "cte", name, cte } : { kind: "table", name, table });
    if (!cte) this.tables.push(table);
  }
}

/** These words can be names, LIMIT and FETCH only on Trino. */
function startsRowLimit(syntax: Syntax, at: number): boolean {
  if (syntax.is(at, "fetch")) return syntax.is(at + 1, "first", "next");
  const isBeforeCount = syntax.is(at + 1, ...WORDS_AFTER_LIMIT) || COUNTS.includes(syntax.tokens[at + 1]?.kind);
  return syntax.is(at, "limit", "offset") && isBeforeCount;
}

/** The first parenthesis of `((SELECT 1) UNION …)` is one, but not that of `((SELECT 1) + 1)` or `((SELECT 1) a JOIN b)`. */
function openingsOfQueries(syntax: Syntax): Set<number> {
  const openings = new Set<number>();
  for (let at = syntax.tokens.length - 1; at >= 0; at--) {
    if (!syntax.is(at, "(")) continue;
    const next = syntax.after(at + 1);
    const endsQuery = syntax.is(next, ")", "order", ...SET_OPERATORS) || startsRowLimit(syntax, next);
    const holdsOne = openings.has(at + 1) && endsQuery;
    if (holdsOne || syntax.is(at + 1, "select", "with", "table", "values")) openings.add(at);
  }
  return openings;
}
