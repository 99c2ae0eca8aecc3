import { addTo } from "../../../lists-by-key.ts";
import { ALLOWED_FUNCTIONS } from "../guard/allowed-names.ts";
import type { RelationRow } from "./catalog-sql.ts";
import type { CodeRows } from "./code-sql.ts";

export interface Sources {
  /** By oid, the names of the columns that are read. */
  readonly columns: ReadonlyMap<string, ReadonlySet<string>>;
  /** False when a function or a catalog may bring in more. */
  readonly isComplete: boolean;
}

/** Which relations share rows. The open form hides by this, so it errs towards "reads more". */
export class Lineage {
  readonly #rows: ReadonlyMap<string, RelationRow>;
  readonly #children = new Map<string, string[]>();

  constructor(rows: readonly RelationRow[]) {
    this.#rows = new Map(rows.map((row) => [row.oid, row]));
    for (const { oid, parents } of rows) {
      for (const parent of parents) addTo(this.#children, parent, oid);
    }
  }

  /** Tables that inherit from it. Partitions do not count. */
  hasHeirs({ oid, kind }: Pick<RelationRow, "oid" | "kind">): boolean {
    return kind !== "p" && this.#children.has(oid);
  }

  /** Itself, and its partitions and heirs at any depth. */
  withDescendants(oid: string): Set<string> {
    return reachable([oid], (each) => this.#children.get(each) ?? []);
  }

  withAncestors(oids: Iterable<string>): Set<string> {
    return reachable(oids, (each) => this.#rows.get(each)?.parents ?? []);
  }

  /** Every other relation that shows some of the same data: behind a view, or above or below a table. */
  sourcesOf(start: RelationRow): Sources {
    const columns = new Map<string, Set<string>>();
    const pending = new Set([start]);
    let isComplete = true;
    const note = (row: RelationRow, names: readonly string[]): void => {
      for (const oid of this.withAncestors(this.withDescendants(row.oid))) {
        const known = columns.get(oid) ?? new Set();
        for (const name of names) known.add(name);
        columns.set(oid, known);
      }
    };
    note(start, start.columns?.map(({ name }) => name) ?? []);
    for (const { view, oid } of pending) {
      if (!view) continue;
      isComplete &&= view.functions.every((name) => readsNothing(name.replace(/^pg_catalog\./, "")));
      for (const read of view.relations.filter((relation) => relation !== oid && relation !== "0")) {
        const row = this.#rows.get(read);
        isComplete &&= row !== undefined;
        if (!row) continue;
        const numbers = view.columns?.filter(({ relation }) => relation === read).map(({ number }) => number);
        const used = row.columns?.filter(({ number }) => view.readsWholeRows || numbers?.includes(number));
        note(row, used?.map(({ name }) => name) ?? []);
        pending.add(row);
      }
    }
    columns.delete(start.oid);
    return { columns, isComplete };
  }
}

export function untracedCodeIn({ functions, operatorsAndCasts, builtIns }: CodeRows): Set<string> {
  const added = [...functions, ...operatorsAndCasts].filter(({ isTrusted }) => !isTrusted);
  // There is a type called `any`, but `ANY (…)` calls nothing.
  const builtIn = builtIns.filter(({ name }) => !ALLOWED_FUNCTIONS.has(name) && name !== "any");
  return new Set([...added, ...builtIn].flatMap(({ name }) => name?.toLowerCase() ?? []));
}

/** Owners have pinned open forms that hide a view which calls one of the two exceptions, so those stay untraced. */
function readsNothing(name: string): boolean {
  return ALLOWED_FUNCTIONS.has(name) && !/^jsonb?_to_tsvector$/.test(name);
}

function reachable(starts: Iterable<string>, next: (oid: string) => readonly string[]): Set<string> {
  const found = new Set(starts);
  for (const oid of found) for (const other of next(oid)) found.add(other);
  return found;
}
