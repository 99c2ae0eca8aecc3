import { commonKind, Draft, familyOf } from "./draft.ts";
import { expressionMaker, isComparable, PLAIN_KINDS } from "./expressions.ts";
import { fromMaker } from "./from.ts";
import { NOTHING, quote, Scope } from "./scope.ts";

const MOST_SELECTS = 6;

/** Returns a function that draws one query over the world's `relations`, with aliases from its `names`. */
export function queryMaker(random, world) {
  return () => {
    const draft = new Draft(random, world);
    draft.tablesLeft = random.pick({ names: [2, 3, 4], lookUps: [1, 2, 2] }[draft.theme] ?? [1, 2, 2, 3, 4]);
    const retyped = draft.chance(10, { lookUps: 50 }) ? draft.retypedParameters() : [];
    const { sql, columns } = selectMaker(draft)(new Scope());
    const isOrdered = columns.every(isSortable) && random.chance(25);
    const order = isOrdered ? ` ${orderByAll(random, columns)}` : "";
    const whole =
      retyped.length > 0
        ? `WITH typed AS (SELECT ${retyped}) SELECT * FROM (${sql}) q`
        : isOrdered && /^WITH|LIMIT|ORDER BY/.test(sql)
          ? `SELECT * FROM (${sql}) q`
          : sql;
    const { parameters, dependsOnOrder, mayFail, traits } = draft;
    return {
      sql: whole + order,
      parameters,
      dependsOnOrder,
      // Before version 18, PostgreSQL may skip sorting by a column that WHERE fixes, though a grouping set nulls it.
      isOrdered: isOrdered && (world.canUse("sorted grouping sets") || !traits.has("grouping sets")),
      cannotFail: !mayFail,
      traits: [...traits].sort(),
    };
  };
}

const isSortable = ({ kind }) => kind !== "json";
const orderByAll = (random, columns) =>
  `ORDER BY ${random.some([...columns.keys()], columns.length, columns.length).map((at) => `${at + 1}${random.pick(["", "", " DESC"])}`)}`;

/** Returns `select(scope, wanted)`. `wanted` lists the columns to give, each perhaps with a `kind` and a `name`. */
function selectMaker(draft) {
  const { random } = draft;
  const expressions = expressionMaker(
    draft,
    (scope, kinds) =>
      select(
        scope,
        kinds.map((kind) => ({ kind })),
      ).sql,
  );
  const { aggregate, anyValue, column, condition, keyLookUp, link, series, value, wholeRow, window } = expressions;
  const fromClause = fromMaker(draft, expressions, select);
  let selects = 0;

  /** Names each of the values. */
  function targets(values, wanted) {
    const taken = wanted.flatMap(({ name }) => name ?? []);
    const columns = values.map(({ kind, isStored, name: own }, at) => {
      const name = wanted[at]?.name ?? (own && !taken.includes(own) && random.chance(50) ? own : draft.name(taken));
      taken.push(name);
      return { name, kind, isStored };
    });
    const list = values.map(({ sql, name }, at) =>
      name === columns[at].name ? sql : `${sql} AS ${quote(columns[at].name)}`,
    );
    return { list: list.join(", "), columns };
  }

  const anyColumns = () => random.many(1, 3, () => ({}));

  function source(outer) {
    const from = fromClause(outer);
    const scope = outer.inner(from);
    const [near, far] = [false, true].map((isOuter) => scope.references.filter((each) => !!each.isOuter === isOuter));
    const correlation = random.chance(55) && link(near, far);
    const conditions = [
      ...(correlation ? [draft.with("correlated", correlation)] : []),
      ...(draft.chance(correlation ? 30 : 60, { names: 20, lookUps: 10 }) ? [condition(scope)] : []),
      ...(draft.theme === "lookUps" ? random.many(1, 2, () => keyLookUp(scope)) : []),
    ];
    return { scope, sql: `FROM ${from.sql}${conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : ""}` };
  }

  function withoutFrom(outer, wanted = anyColumns()) {
    const scope = outer.inner(NOTHING);
    const anyKind = () => (draft.chance(0, { names: 50 }) ? "text" : random.pick(PLAIN_KINDS));
    const values = wanted.map(({ kind = anyKind() }) =>
      kind === "int" && random.chance(35) ? { sql: series(), kind } : value(scope, kind, 1),
    );
    const { list, columns } = targets(values, wanted);
    return { sql: `SELECT ${list}`, columns };
  }

  function plain(outer, wanted) {
    const { scope, sql } = source(outer);
    const { items, columns: all } = scope.from;
    if (!wanted && random.chance(20)) {
      const item = random.chance(60) && random.pick(items);
      return {
        sql: `SELECT ${item ? `${quote(item.name)}.` : ""}* ${sql}`,
        columns: (item.columns ?? all).map((each) => ({ ...each })),
      };
    }
    const tables = items.filter(({ isTable }) => isTable);
    const values = (wanted ?? anyColumns()).map(({ kind }) => {
      if ((kind ?? "int") === "int" && random.chance(7)) return window(scope);
      if (!kind && tables.length > 0 && random.chance(4)) return wholeRow(random.pick(tables));
      return kind ? value(scope, kind) : anyValue(scope);
    });
    const { list, columns } = targets(values, wanted ?? []);
    const rest = `${list} ${sql}`;
    const positions = columns.map((_, at) => at + 1);
    return {
      columns,
      sql: random.chance(75)
        ? `SELECT ${rest}`
        : random.oneOf(
            () => `SELECT DISTINCT ${rest}`,
            () => `SELECT DISTINCT ON (1) ${rest} ORDER BY ${positions}`,
            () =>
              `SELECT ${rest} ${orderByAll(random, columns)} LIMIT ${random.between(1, 5)} OFFSET ${random.below(2)}`,
            () => draft.unordered(`SELECT ${rest} ${random.pick(["", "ORDER BY 1"])} LIMIT ${random.between(1, 5)}`),
          ),
    };
  }

  function groupingSets(keys) {
    const sets = () => random.many(1, 3, () => `(${random.some(keys, 0, 2)})`);
    return draft.with(
      "grouping sets",
      random.oneOf(
        () => `ROLLUP (${keys})`,
        () => `CUBE (${keys})`,
        () => `GROUPING SETS ((${keys}), ${sets()})`,
      ),
    );
  }

  function grouped(outer, wanted = anyColumns()) {
    const { scope, sql } = source(outer);
    const references = scope.local.references;
    const keys = references.filter(({ item, name }) => item?.key === name);
    const key = keys.length > 0 && random.chance(55) ? draft.with("grouped by key", random.pick(keys)) : undefined;
    const siblings = references.filter(({ item }) => key && item === key.item);
    const others = random.some((key && random.chance(60) ? siblings : references).filter(isComparable), 0, 2);
    const terms = others.map((each) => each.sql);
    const hasSets = terms.length > 0 && random.chance(50);
    const groups = [...(key ? [key.sql] : []), ...(hasSets ? [groupingSets(terms)] : terms)];
    if (random.chance(30)) groups.reverse();

    const values = wanted.map(({ kind }) => {
      const fitting = (list) => list.filter((each) => (kind ? each.kind === kind : each.kind !== "other"));
      const [listed, implied] = [fitting([...others, ...(key ? [key] : [])]), fitting(siblings)];
      if (implied.length > 0 && random.chance(35)) {
        const found = random.pick(implied);
        if (!key.item.repeatsKeys) return found;
        // An heir may repeat a key, and then any row's value stands for the group.
        if ((kind ?? "bool") === "bool") return { sql: `(num_nulls(${found.sql}) < 2)`, kind: "bool" };
      }
      if (listed.length > 0 && random.chance(65)) return random.pick(listed);
      if (hasSets && (kind ?? "int") === "int" && random.chance(25)) return { sql: `grouping(${terms})`, kind: "int" };
      return aggregate(scope, kind ?? (random.chance(50) ? "int" : (column(scope.local, isComparable)?.kind ?? "int")));
    });
    const { list, columns } = targets(values, wanted);
    // A group may be named by its place in the list.
    const byPlace = groups.map(
      (group) => (random.chance(20) && values.findIndex(({ sql }) => sql === group) + 1) || group,
    );
    const having = random.chance(15) ? ` HAVING ${aggregate(scope, "int").sql} > ${random.below(2)}` : "";
    return { sql: `SELECT ${list} ${sql}${groups.length > 0 ? ` GROUP BY ${byPlace}` : ""}${having}`, columns };
  }

  function setOperation(outer, wanted = anyColumns()) {
    const kinds = wanted.map(({ name, kind = random.pick(PLAIN_KINDS) }) => ({ name, kind }));
    const left = select(outer, kinds);
    // Only towards the narrower kind, so that the result has the kind that was asked for.
    const narrower = (kind) => random.pick(familyOf(kind).filter((each) => commonKind(kind, each) === kind));
    const right = select(
      outer,
      kinds.map(({ kind }) => ({ kind: narrower(kind) })),
    );
    const operator = random.pick(["UNION ALL", "UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"]);
    return {
      sql: `(${left.sql}) ${operator} (${right.sql})`,
      columns: left.columns.map(({ name, kind }) => ({ name, kind })),
    };
  }

  function withCte(outer, wanted) {
    const name = draft.name(
      [],
      draft.world.relations.map((relation) => relation.name),
    );
    const isRecursive = random.chance(15);
    // A recursive CTE's name means itself in its own body, where a table of that name needs its schema.
    let { sql, columns } = isRecursive ? select(outer.withCte({ name }), [{ kind: "numeric" }]) : select(outer);
    if (isRecursive) {
      const counter = quote(columns[0].name);
      sql = `SELECT ${counter}::numeric FROM (${sql}) q UNION SELECT ${counter} + 1 FROM ${quote(name)} WHERE ${counter} < 4`;
      columns = [{ name: columns[0].name, kind: "numeric" }];
    }
    draft.tablesLeft = Math.max(draft.tablesLeft, 1);
    const body = random.oneOf(
      ...[plain, plain, grouped].map((shape) => () => shape(outer.withCte({ name, columns }), wanted)),
    );
    const materialized = isRecursive ? "" : random.pick(["", "", "MATERIALIZED ", "NOT MATERIALIZED "]);
    return {
      ...body,
      sql: draft.with(
        "cte",
        `WITH ${isRecursive ? "RECURSIVE " : ""}${quote(name)} AS ${materialized}(${sql}) ${body.sql}`,
      ),
    };
  }

  function select(outer, wanted) {
    if (
      ++selects > MOST_SELECTS ||
      draft.tablesLeft <= 0 ||
      (selects > 1 && draft.chance(15, { names: selects === 2 ? 60 : 10 }))
    )
      return withoutFrom(outer, wanted);
    return random.pick([plain, plain, plain, plain, plain, plain, grouped, grouped, grouped, setOperation, withCte])(
      outer,
      wanted,
    );
  }

  return select;
}
