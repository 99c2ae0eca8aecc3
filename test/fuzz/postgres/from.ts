import { kindOf } from "../twin-values.ts";
import { commonKind, familyOf } from "./draft.ts";
import { isComparable, PLAIN_KINDS } from "./expressions.ts";
import { beside, NOTHING, quote, unambiguous } from "./scope.ts";

const UNDISCLOSED = ["secrets", "only_here", "grants", "t0_heir", "t0_part0"];

/** The scope of a join in which each of the `pairs` of columns becomes one. */
function merge({ items, columns }, pairs) {
  const merged = pairs.map(([first, second]) => ({
    name: first.name,
    kind: commonKind(first.kind, second.kind),
    isMerged: true,
  }));
  return { items, merged, columns: [...merged, ...columns.filter((column) => !pairs.flat().includes(column))] };
}

/**
 * Returns a function that draws a FROM clause, as its `sql` and what it brings into scope.
 * `select(scope, wanted)` gives a SELECT's `sql` and `columns`.
 */
export function fromMaker(draft, expressions, select) {
  const { random, world } = draft;
  const single = (sql, item) => ({ sql, items: [item], columns: item.columns });
  const aliasesOf = ({ items }) => items.map(({ name }) => name);

  function table(scope, alias, taken) {
    draft.tablesLeft--;
    const relation = random.pick(world.relations);
    const isStray = random.below(200) === 0;
    const name = isStray ? random.pick(random.pick([UNDISCLOSED, world.names.generated])) : relation.name;
    const schema = scope.ctes.some((cte) => cte.name === name) || random.chance(10) ? `${draft.world.schema}.` : "";
    const sql = `${random.chance(6) ? "ONLY " : ""}${schema}${isStray ? quote(name) : name}`;
    let columns = [
      ...relation.columns.map((column) => ({ name: column.name, kind: column.kind, isStored: column.isPublic })),
      ...relation.computed.map((column) => ({ name: column.name, kind: kindOf(column.seenAs) })),
    ];
    const renamed = draft.chance(6, { names: 35 })
      ? draft.names(
          random.between(1, 3),
          columns.map((column) => column.name),
        )
      : [];
    columns = columns.map((column, at) => ({ ...column, name: renamed[at] ?? column.name }));
    const item = {
      columns,
      isTable: true,
      isRenamed: renamed.length > 0,
      key: relation.hasKey && columns[0].name,
      repeatsKeys: relation.layout === "inherited",
    };
    if (renamed.length > 0) return single(`${sql} ${quote(alias)} (${renamed.map(quote)})`, { ...item, name: alias });
    if (!taken.includes(name) && random.chance(25)) {
      return single(sql, { ...item, name, schema: random.chance(30) ? `${draft.world.schema}.` : "" });
    }
    return single(`${sql} ${quote(alias)}`, { ...item, name: alias });
  }

  function setReturning(scope, alias, name) {
    const of = (kind) => expressions.value(scope, kind, 2).sql;
    const [kind, call] = random.oneOf(
      () => ["int", expressions.series()],
      () => ["int", `generate_series(1, least(${of("int")}, 3))`],
      (each = random.pick(PLAIN_KINDS)) => [each, `unnest(ARRAY[${of(each)}, ${of(each)}])`],
      () => ["text", `jsonb_array_elements_text(jsonb_build_array(${of("text")}, 'me'))`],
    );
    return single(draft.with("set-returning function", `${call} ${quote(alias)} (${quote(name)})`), {
      name: alias,
      columns: [{ name, kind }],
    });
  }

  /** `before` is what LATERAL may see. A subquery may take a column's name from `partner`, for USING. */
  function item(scope, before, taken, partner = NOTHING) {
    const alias = draft.name(taken, scope.aliases);
    const lateral = before ? scope.inner(before) : scope;
    const cte = scope.ctes.length > 0 && random.pick(scope.ctes);
    if (cte.columns && random.chance(40))
      return single(`${quote(cte.name)} ${quote(alias)}`, {
        name: alias,
        columns: cte.columns.map((column) => ({ ...column })),
      });
    // A name can capture only what is nested beneath it.
    const tablesPercent = { names: scope.references.length > 0 ? 90 : 20 };
    if (draft.tablesLeft > 0 && draft.chance(before?.items.length ? 50 : 72, tablesPercent))
      return table(scope, alias, taken);
    if (random.chance(20))
      return setReturning(
        lateral,
        alias,
        draft.name(
          [],
          partner.columns.map(({ name }) => name),
        ),
      );
    const shared = random.some(unambiguous(partner.columns).filter(isComparable), 1, 1);
    const wanted = shared.map(({ name, kind }) => ({ name, kind: random.pick(familyOf(kind)) }));
    const isLateral = before?.items.length > 0 && draft.chance(70, { names: 95 });
    const { sql, columns } = select(
      isLateral ? lateral : scope,
      wanted.length > 0 && random.chance(60) ? [...wanted, ...random.many(0, 1, () => ({}))] : undefined,
    );
    return single(`${isLateral ? draft.with("lateral", "LATERAL ") : ""}(${sql}) ${quote(alias)}`, {
      name: alias,
      columns,
    });
  }

  function join(scope, before, left) {
    const type = random.pick(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL"]);
    const taken = aliasesOf(beside(before, left));
    const right = item(scope, /RIGHT|FULL/.test(type) ? undefined : beside(before, left), taken, left);
    const both = beside(left, right);
    const pairs = unambiguous(left.columns)
      .filter(isComparable)
      .flatMap((first) => {
        const second = unambiguous(right.columns).find(
          ({ name, kind }) => name === first.name && familyOf(first.kind).includes(kind),
        );
        return second ? [[first, second]] : [];
      });
    const sql = `${left.sql} ${type} JOIN ${right.sql}`;
    const common = left.columns.filter(({ name }) => right.columns.some((other) => other.name === name));
    if (common.length > 0 && common.length === pairs.length && random.chance(25))
      return { ...merge(both, pairs), sql: draft.with("natural", `${left.sql} NATURAL ${type} JOIN ${right.sql}`) };
    if (pairs.length > 0 && draft.chance(55, { lookUps: 80 })) {
      const converted = pairs.filter(([first, second]) => first.kind !== second.kind);
      const used = random.some(
        converted.length > 0 && random.chance(50) ? converted : pairs,
        1,
        random.pick([1, 1, 1, 2]),
      );
      const { columns, merged } = merge(both, used);
      const alias = draft.chance(40, { names: 70 }) && draft.name([...taken, ...aliasesOf(right)], scope.aliases);
      return {
        sql: `${sql} ${draft.with("using", "USING")} (${merged.map(({ name }) => quote(name))})${alias ? draft.with("using as", ` AS ${quote(alias)}`) : ""}`,
        items: [...both.items, ...(alias ? [{ name: alias, columns: merged }] : [])],
        columns,
      };
    }
    const inner = scope.inner(both);
    const ofSide = ({ items }) => inner.references.filter((reference) => items.includes(reference.item));
    const equality = expressions.link(ofSide(left), ofSide(right));
    const more = equality && random.chance(30) ? ` AND ${expressions.condition(inner, 1)}` : "";
    return { ...both, sql: `${sql} ON ${equality ?? "true"}${more}` };
  }

  return (scope) => {
    let from = NOTHING;
    const parts = random.many(1, draft.chance(25, { names: scope.references.length > 0 ? 10 : 80 }) ? 2 : 1, () => {
      let tree = item(scope, from, aliasesOf(from));
      for (
        let joins = draft.chance(50, { lookUps: 65 }) ? random.pick([1, 1, 2]) : 0;
        joins > 0 && draft.tablesLeft > 0;
        joins--
      )
        tree = join(scope, from, tree);
      if (tree.items.length > 1 && random.chance(8)) {
        const name = draft.name(aliasesOf(from), scope.aliases);
        tree = single(draft.with("join alias", `(${tree.sql}) ${quote(name)}`), { name, columns: tree.columns });
      }
      from = beside(from, tree);
      return tree.sql;
    });
    return { ...from, sql: parts.join(", ") };
  };
}
