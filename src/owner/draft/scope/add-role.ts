import { disclose } from "../../../disclosure/disclose.ts";
import type { DisclosedTable, Disclosure } from "../../../disclosure/disclosure.ts";
import { lookupsOfQuery } from "../../../disclosure/lookups.ts";
import { NameIndex } from "../../../disclosure/name-index.ts";
import { splitTarget } from "../../../disclosure/references.ts";
import { columnResolver, NameResolver } from "../../../disclosure/resolve-names.ts";
import { ConfigError } from "../../../errors.ts";
import { parsePolicy } from "../../../policy/policy.ts";
import { BASE, type Role } from "../../../policy/role.ts";
import type { Dialect } from "../../../sql/dialect.ts";
import { unquote } from "../../../sql/tokens.ts";
import type { Entry } from "../../policy-edit/entry.ts";
import { PolicyEditor } from "../../policy-edit/policy-editor.ts";
import { withoutSummaries } from "../../without-summaries.ts";
import { isDrafted } from "../references/drafted-key.ts";
import type { Step } from "../step.ts";
import type { Edited, Source } from "../update/update-policy.ts";
import { type Condition, filteredEntry, whyDropped } from "./entries.ts";
import { type Route, routesTo } from "./follow-keys.ts";
import type { ScopedRole } from "./scopes.ts";
import { summaryEntries } from "./summaries.ts";

const DROPPED = "null leaves a table out. To show all its rows, write { rows: all }";

/** Adds a role that extends the top level, and sees only the rows in its scope and those that belong to them. */
export function addScopedRole(text: string, file: string, wanted: ScopedRole, source: Source): Edited {
  const { schema, dialect } = source;
  const { roles, errorAt } = parsePolicy(text, file);
  const top = roles[0] as Role;
  const whole = disclose(top, schema, dialect);
  const disclosure = withDraftedKeys(withoutSummaries(whole, dialect), top, source);
  const conditions = conditionsOf(wanted, disclosure, dialect);
  const { routes, stranded } = routesWithin(conditions, disclosure);

  const filtered = [...routes].map(([name, route]) =>
    filteredEntry(disclosure.tables.get(name) as DisclosedTable, route, conditions),
  );
  const dropped = disclosure.tables.items
    .filter(({ name }) => !routes.has(name))
    .map((table) => ({
      key: table.name,
      value: null,
      comment: stranded.get(table.name) ?? whyDropped(table, conditions),
    }));
  const summaries = summaryEntries(whole.tables.items, (table) => routes.has(table));
  const gone = new Set([...dropped, ...summaries].flatMap(({ key, value }) => (value === null ? key : [])));
  const queries = Object.entries(top.queries).flatMap(([key, { sql }]) => {
    const named = dialect.tokenize(sql).flatMap((token) => whole.tables.find(unquote(token))?.name ?? []);
    const lookedUp = lookupsOfQuery(key, top, whole, dialect).map(({ table }) => table.name);
    const missing = [...named, ...lookedUp].find((name) => gone.has(name));
    return missing === undefined ? [] : { key, value: null, comment: `it names ${missing}, which this role drops` };
  });
  const items: Entry[] = [
    { key: "extends", value: BASE },
    { key: "require_rows", value: true, comment: "a table without `rows` stops start-up" },
    { key: "tables", items: [...filtered, ...dropped], comment: DROPPED },
    ...(summaries.length > 0 ? [{ key: "summaries", items: summaries }] : []),
    ...(queries.length > 0 ? [{ key: "queries", items: queries }] : []),
  ];
  const editor = new PolicyEditor(text, errorAt);
  editor.add([], { key: "roles", items: [{ key: wanted.name, items }] });
  const edited = editor.toString();
  // Throws before anything is written, as when the top level's own `via` closes a cycle.
  for (const role of parsePolicy(edited, file).roles) if (role.name === wanted.name) disclose(role, schema, dialect);

  const steps = [...filtered, ...dropped, ...summaries].map(({ key = "", value, comment = "" }): Step => {
    return { role: wanted.name, table: key, action: value === null ? "left out" : "added", reason: comment };
  });
  return { text: edited, steps };
}

/** A policy without any `references` may be older than they are, so the sure ones that `init` would draft count too. */
function withDraftedKeys(disclosure: Disclosure, top: Role, { judged, dialect }: Source): Disclosure {
  if (Object.values(top.tables).some(({ references }) => Object.keys(references).length > 0)) return disclosure;
  const keys = new Map(judged.map(({ relation }) => [relation.name, relation.foreignKeys.filter(isDrafted)]));
  const tables = disclosure.tables.items.map((table) => {
    const sure = (keys.get(table.name) ?? []).filter(({ isDoubtful }) => !isDoubtful);
    return { ...table, foreignKeys: [...table.foreignKeys, ...sure] };
  });
  return { ...disclosure, tables: new NameIndex(tables, dialect) };
}

function conditionsOf({ scopes }: ScopedRole, { tables }: Disclosure, dialect: Dialect): Condition[] {
  return scopes.map(({ target, variable }) => {
    const errorAt = (_: unknown, cause: string): ConfigError =>
      new ConfigError(`--scope ${target}: among what the top level lists, ${cause}`);
    const [tableName, columnName] = splitTarget(target, tables);
    const table = new NameResolver(tables, errorAt, "table").one(tableName, []);
    const stored = table.columns.filter(({ computed }) => computed === undefined);
    const { name } = columnResolver({ columns: stored }, dialect, errorAt).one(columnName, []);
    // No keyword ends so. PostgreSQL would read a bare `user` as the connected role.
    const isPlain = /^([a-z]+_)*id$/.test(name);
    return { table: table.name, column: name, sql: `${isPlain ? name : dialect.quoteName(name)} = :${variable}` };
  });
}

/** A table is stranded, and stays out, if the top level's `via` needs a parent that is not in the scope. */
function routesWithin(
  conditions: readonly Condition[],
  { tables }: Disclosure,
): { routes: Map<string, Route>; stranded: Map<string, string> } {
  const roots = new Set(conditions.map(({ table }) => table));
  const stranded = new Map<string, string>();
  for (;;) {
    const routes = routesTo(
      roots,
      tables.items.filter(({ name }) => !stranded.has(name)),
    );
    const before = stranded.size;
    for (const name of routes.keys()) {
      const parents = tables
        .get(name)
        ?.filters.flatMap((each) => (each.kind === "via" ? each.key.referencedTable : []));
      const outside = parents?.find((parent) => !routes.has(parent));
      if (outside === undefined) continue;
      const reason = `the top level filters it through ${outside}, which is not in the scope`;
      if (roots.has(name))
        throw new ConfigError(`--scope cannot keep ${name}: ${reason}. Add a --scope for that table.`);
      stranded.set(name, reason);
    }
    if (stranded.size === before) return { routes, stranded };
  }
}
