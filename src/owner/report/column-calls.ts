import type { AuditEntry } from "../../gateway/audit/log.ts";
import { columnsOf } from "../audit/columns-read.ts";
import { tablesReadOrRefused } from "../audit/tables-read.ts";
import type { Level } from "./access.ts";
import type { Matrix } from "./matrix.ts";

/** The answered calls of one role that read one sensitive column, or something that is worked out from it. */
export interface ColumnUse {
  readonly column: string;
  readonly role: string | undefined;
  /** Under the policy of today. Absent for a role that it no longer has. */
  readonly level: Level | undefined;
  calls: number;
  last: number;
}

/** Counts only the matrices' own columns, so that nothing else of a line's `columns` can reach the page. */
export class ColumnCalls {
  /** Answered calls that read a table, and whose line does not say which columns. */
  unknown = 0;
  readonly #levels = new Map<string | undefined, Map<string, Level | undefined>>();
  readonly #sensitive = new Set<string>();
  readonly #uses = new Map<string | undefined, Map<string, ColumnUse>>();

  constructor(matrices: readonly Matrix[]) {
    for (const { roles, rows } of matrices) {
      for (const { table, column } of rows) this.#sensitive.add(`${table}.${column}`);
      for (const [at, { view }] of roles.entries()) {
        const levels = rows.map(({ table, column, cells }) => [`${table}.${column}`, cells[at]?.level] as const);
        this.#levels.set(view.role.name, new Map(levels));
      }
    }
  }

  get uses(): ColumnUse[] {
    return [...this.#uses.values()].flatMap((ofRole) => [...ofRole.values()]);
  }

  add(entry: AuditEntry): void {
    const { decision, columns, role, timestamp } = entry;
    if (decision !== "allowed") return;
    if (!columns && tablesReadOrRefused(entry).length > 0) this.unknown++;
    const levels = this.#levels.get(role);
    for (const column of columnsOf(entry)) {
      if (!(levels ?? this.#sensitive).has(column)) continue;
      const ofRole = this.#uses.get(role) ?? new Map<string, ColumnUse>();
      const use = ofRole.get(column) ?? { column, role, level: levels?.get(column), calls: 0, last: 0 };
      use.calls++;
      use.last = Math.max(use.last, Date.parse(timestamp));
      this.#uses.set(role, ofRole.set(column, use));
    }
  }
}
