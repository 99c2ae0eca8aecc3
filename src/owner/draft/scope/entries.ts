import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { Entry } from "../../policy-edit/entry.ts";
import { draftedKeyOf } from "../references/drafted-key.ts";
import { columnWords } from "../references/spelling.ts";
import type { Route } from "./follow-keys.ts";

/** One `--scope`, with its names as the database has them. */
export interface Condition {
  readonly table: string;
  readonly column: string;
  readonly sql: string;
}

/** A table's rule in a scoped role, with a comment that says which rows it costs. */
export function filteredEntry(table: DisclosedTable, route: Route, conditions: readonly Condition[]): Entry {
  const key = table.name;
  const own = conditions.filter((condition) => condition.table === key);
  const columns = route.followed.map(({ column }) => column);
  const passedOver = route.passedOver.map(({ column }) => column);
  const notFollowed = passedOver.length > 0 ? [`not followed: ${passedOver.join(", ")}`] : [];
  if (own.length > 0) return { key, value: { rows: allOf(own) }, comment: ["the scope", ...notFollowed].join("; ") };

  // A project's own `tenant_id` may differ from its owner's.
  const alike = conditionsThatFit(table, conditions).filter(({ column }) => !columns.includes(column));
  const optional = [
    ...route.followed.flatMap(({ column, isOptional }) => (isOptional ? column : [])),
    ...table.columns.flatMap(({ name, nullable }) =>
      nullable && alike.some(({ column }) => column === name) ? name : [],
    ),
  ];
  const parents = [...new Set(route.followed.map(({ parent }) => parent))];
  const notes = [
    `follows ${parents.join(", ")}`,
    ...(columns.length > 1 ? ["a row is hidden unless all its keys are in the scope"] : []),
    ...(optional.length > 0 ? [`NULL in ${optional.join(", ")} hides the row`] : []),
    ...notFollowed,
  ];
  const drafted = columns.flatMap((column) => {
    const found = draftedKeyOf(table, column);
    return found ? [[column, `${found.referencedTable}.${found.pairs[0].referencedColumn}`] as const] : [];
  });
  const rows = {
    via: columns.length > 1 ? columns : (columns[0] as string),
    ...(alike.length > 0 && { where: allOf(alike) }),
  };
  const references = drafted.length > 0 && { references: Object.fromEntries(drafted) };
  return { key, value: { ...references, rows }, comment: notes.join("; ") };
}

export function whyDropped(table: DisclosedTable, conditions: readonly Condition[]): string {
  const alike = conditionsThatFit(table, conditions);
  return `no key leads to the scope${alike.length > 0 ? `, but it may take: { rows: ${allOf(alike)} }` : ""}`;
}

/** `tenant_id` means the same in every table. `id` and `status` do not. */
function conditionsThatFit({ columns }: DisclosedTable, conditions: readonly Condition[]): Condition[] {
  return conditions.filter(({ column }) => {
    const words = columnWords(column);
    const isStored = columns.some(({ name, computed }) => name === column && computed === undefined);
    return isStored && words.length > 1 && words.at(-1) === "id";
  });
}

function allOf(conditions: readonly Condition[]): string {
  return [...new Set(conditions.map(({ sql }) => sql))].join(" AND ");
}
