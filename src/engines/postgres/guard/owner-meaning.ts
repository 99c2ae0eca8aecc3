import type { FuncCall, Node } from "libpg-query";
import { ConfigError } from "../../../errors.ts";
import type { Catalog } from "../schema/catalog.ts";
import { DATES, FLOATS, TEXTS, typeOffPath } from "../schema/types.ts";
import { overruledStyles } from "../wire/settings.ts";
import { COMPARISONS } from "./lookup-sql.ts";
import type { OwnerExpression } from "./owner-sql.ts";
import { as, eachAs, findAll, lastPartOf, partsOf } from "./tree.ts";

/** Throws a `ConfigError` if the owner's SQL could mean one thing in psql and another here. */
export function checkMeaning(expression: OwnerExpression, catalog: Catalog): void {
  checkOverrides(expression, catalog);
  checkTypesOffPath(expression, catalog);
  checkStyles(expression, catalog);
}

/** Queries here always find a built-in first, even where the role's own search path would not. */
function checkOverrides({ tree, runsUnknownCode }: OwnerExpression, { path }: Catalog): void {
  const words = new Set([...COMPARISONS, ...findAll("String", tree).map(({ sval }) => sval)]);
  const override = path.overrides.find(({ name }) => runsUnknownCode || words.has(name ?? ""));
  if (!override) return;
  throw new ConfigError(
    `the connection's search_path puts ${override.schema}.${override.name} before the built-in of that name, ` +
      "so this could mean something else here than in psql. Put pg_catalog first in the search_path.",
  );
}

/** A type whose operators are off the search path is compared as another: citext as text, so that case counts. */
function checkTypesOffPath({ tree, relations }: OwnerExpression, catalog: Catalog): void {
  const { path } = catalog;
  const isHarmless = ({ funcname }: FuncCall): boolean => {
    const [name = "", schema] = partsOf(funcname).reverse();
    return schema === undefined
      ? /^(lower|upper|to_jsonb?)$/.test(name) || !path.builtIns.has(name)
      : schema !== "pg_catalog";
  };
  const targetsOf = (select: Node | undefined): (Node | undefined)[] =>
    eachAs("ResTarget", as("SelectStmt", select)?.targetList).map(({ val }) => val);
  const uncomparedNodes = [
    ...targetsOf(tree),
    ...findAll("SubLink", tree).flatMap((link) =>
      link.subLinkType === "EXISTS_SUBLINK" ? targetsOf(link.subselect) : [],
    ),
    ...[...findAll("TypeCast", tree), ...findAll("NullTest", tree)].map(({ arg }) => arg),
    ...findAll("FuncCall", tree).flatMap((call) => (isHarmless(call) ? (call.args ?? []) : [])),
    ...findAll("A_Expr", tree).flatMap(({ name = [], lexpr, rexpr }) => (name.length > 1 ? [lexpr, rexpr] : [])),
  ];
  const notCompared = new Set(uncomparedNodes.map((node) => as("ColumnRef", node) ?? as("TypeCast", node)));
  // A star, a NATURAL join or a list of new names may reach any column.
  const compared = new Set([
    ...findAll("ColumnRef", tree).flatMap((each) =>
      notCompared.has(each) ? [] : (as("String", each.fields?.at(-1))?.sval ?? "*"),
    ),
    ...findAll("A_Indirection", tree).flatMap(({ indirection }) => partsOf(indirection)),
    ...findAll("JoinExpr", tree).flatMap((join) =>
      join.isNatural || join.alias?.colnames ? "*" : partsOf(join.usingClause),
    ),
    ...findAll("RangeVar", tree).flatMap(({ alias }) => (alias?.colnames ? "*" : [])),
  ]);
  const columns = relations.flatMap((relation) => [...relation.columns.values()]);
  const casts = findAll("TypeCast", tree).filter((cast) => !notCompared.has(cast));
  const values = [
    ...columns.filter(({ name }) => compared.has(name) || compared.has("*")),
    ...casts.flatMap(({ typeName }) =>
      catalog.typesCalled(lastPartOf(typeName?.names)).map((type) => ({ name: "a cast's result", type })),
    ),
  ];
  for (const { name, type } of values) {
    const offPath = typeOffPath(type, path);
    if (!offPath) continue;
    throw new ConfigError(
      `${name} is ${offPath.name}, whose operators are not on the connection's search_path, so it would be compared as ` +
        `another type. Give the role USAGE on the schema ${offPath.schema}, and add that to its search_path.`,
    );
  }
}

/** Every transaction sets these settings. The role's own may differ. */
function checkStyles({ sql, tree, relations, names }: OwnerExpression, { surroundings }: Catalog): void {
  const casts = findAll("TypeCast", tree).map(({ typeName }) => lastPartOf(typeName?.names));
  const columns = relations.flatMap(({ columns }) => [...columns.values()].filter(({ name }) => names.has(name)));
  const types = [...casts, ...columns.map(({ type }) => type.base)];
  const makesText =
    casts.some((name) => TEXTS.includes(name)) ||
    findAll("String", tree).some(({ sval = "" }) => /^(\|\||concat|concat_ws|format|text)$/.test(sval));
  const prints = (kinds: readonly string[]): boolean => makesText && types.some((type) => kinds.includes(type));
  const { styles } = surroundings;
  const dependsOn: Record<string, boolean> = {
    DateStyle: prints(DATES),
    IntervalStyle: prints(["interval"]) || (styles.IntervalStyle === "sql_standard" && /'\s*-[^']* [^']*'/.test(sql)),
    bytea_output: prints(["bytea"]),
    extra_float_digits: prints(FLOATS),
    standard_conforming_strings: sql.includes("\\"),
  };
  for (const setting of overruledStyles(styles)) {
    if (!dependsOn[setting]) continue;
    throw new ConfigError(
      `the connection's ${setting} is "${styles[setting]}", which is not used here, so this could mean something else than in ` +
        "psql. Give the role PostgreSQL's default for it, and write the SQL for that.",
    );
  }
}
