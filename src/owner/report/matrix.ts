import { type Access, accessOf, LEVELS } from "./access.ts";
import type { DatabaseReview, RoleReview } from "./role-review.ts";
import type { Suspicion } from "./sensitivity.ts";

const STRENGTHS = ["recognised", "possible", undefined, "name"] as const;

export interface SensitiveColumn {
  readonly table: string;
  readonly column: string;
  readonly suspicion: Suspicion | undefined;
  /** One for each of the matrix's roles. */
  readonly cells: readonly Access[];
}

/** The roles of one database by its sensitive columns, the most exposed first. */
export interface Matrix {
  readonly database: DatabaseReview;
  readonly roles: readonly RoleReview[];
  readonly rows: readonly SensitiveColumn[];
}

/** A column is sensitive if it looks it, or if some role gets it masked, hidden or only summarised. */
export function matrixOf(database: DatabaseReview, roles: readonly RoleReview[]): Matrix {
  const accesses = roles.map(({ view }) => accessOf(view));
  const rows = database.schema.relations.flatMap(({ name: table, columns }) =>
    columns.flatMap(({ name: column }) => {
      const suspicion = database.suspicions.get(table)?.get(column);
      const cells = accesses.map((access) => access(table, column));
      const isGuarded = cells.some(({ level, own }) => own === "masked" || own === "hidden" || level === "summarised");
      return suspicion || isGuarded ? { table, column, suspicion, cells } : [];
    }),
  );
  return { database, roles, rows: rows.sort((left, right) => rankOf(left) - rankOf(right)) };
}

/** A narrow role leaves most columns off its lists. Those that look harmless must not crowd out the secrets. */
export function isMinor({ cells, suspicion }: SensitiveColumn): boolean {
  const looksHarmless = suspicion === undefined || suspicion.strength === "name";
  return looksHarmless && !cells.some(({ level, hasRule }) => hasRule || level === "summarised");
}

function rankOf(row: SensitiveColumn): number {
  const level = isMinor(row) ? LEVELS.length : Math.min(...row.cells.map(({ level }) => LEVELS.indexOf(level)));
  return level * STRENGTHS.length + STRENGTHS.indexOf(row.suspicion?.strength);
}
