import { labelOf } from "../policy/role.ts";
import type { DisclosedTable, Disclosure } from "./disclosure.ts";
import { type Warning, warning } from "./warning.ts";

/** Where a role's row filters leave more rows readable than they seem to, or fewer. */
export function rowWarnings(disclosure: Disclosure): Warning[] {
  const tables = disclosure.tables.items;
  // A summary's own `rows` may only choose what is summed up.
  const filtered = tables.find(({ rows, summary }) => rows !== undefined && !summary);
  if (!filtered) return [];
  const silent = tables.filter(({ filters }) => filters.length === 0);
  const ofChildren = new Map(silent.map((table) => [table, filteredParents(table, disclosure)]));
  // Many schemas declare no keys, so any table may belong to a filtered one.
  const others = silent.filter((table) => ofChildren.get(table)?.length === 0).map(({ name }) => name);
  const forgotten =
    `${filtered.name} has a row filter, but every row of ${others.join(", ")} is readable. ` +
    "Where rows belong to hidden ones, add `references` and `rows: { via: COLUMN }`. Elsewhere, write `rows: all`.";
  return [
    ...[...ofChildren.values()].flat(),
    ...(others.length > 0 ? [warning("filter in doubt", others, forgotten)] : []),
    ...tables.flatMap((table) => [...notLifted(table), ...keysThatMayRepeat(table)]),
  ];
}

function filteredParents({ name, foreignKeys }: DisclosedTable, { tables }: Disclosure): Warning[] {
  const columns = new Map(foreignKeys.map(({ referencedTable, pairs }) => [referencedTable, pairs.at(-1)?.column]));
  return [...columns]
    .filter(([parent]) => tables.get(parent)?.rows !== undefined)
    .map(([parent, column]) =>
      warning(
        "filter undone",
        name,
        `${name} has no row filter but references ${parent}, which has one: rows that belong to hidden ` +
          `${parent} rows stay readable. Add a \`rows\` filter to ${name}, such as { via: ${column} }.`,
      ),
    );
}

function notLifted({ name, filters, summary }: DisclosedTable): Warning[] {
  const inherited = filters.find(({ kind }) => kind !== "all");
  if (summary || !inherited || filters.at(-1)?.kind !== "all") return [];
  return [
    warning(
      "shows less",
      name,
      `${name} keeps the row filter of ${labelOf(inherited.role)}: \`rows: all\` cannot lift an inherited one.`,
    ),
  ];
}

function keysThatMayRepeat({ name, filters }: DisclosedTable): Warning[] {
  return filters.flatMap((filter) => {
    if (filter.kind !== "via" || !filter.key.mayRepeat) return [];
    const { referencedTable, pairs } = filter.key;
    const target = pairs.map(({ referencedColumn }) => `${referencedTable}.${referencedColumn}`).join(", ");
    return warning(
      "filter in doubt",
      name,
      `${name}.${filter.column} leads to ${target}, which is not known to be unique. Make sure that it is: where a visible ` +
        `and a hidden row share a value, the rows of ${name} that belong to either are readable.`,
    );
  });
}
