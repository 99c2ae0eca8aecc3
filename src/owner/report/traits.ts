import { type DisclosedColumn, type DisclosedTable, type Disclosure, isPublic } from "../../disclosure/disclosure.ts";
import type { ForeignKey } from "../../disclosure/source-schema.ts";

const MOST_STEPS = 3;

/** From a row to the one row that it references. */
export interface Step {
  readonly parent: DisclosedTable;
  readonly keys: readonly ForeignKey[];
}

/** Something the assistant can read about a row, in the row itself or by joining. */
export interface Trait {
  readonly path: readonly Step[];
  readonly column: DisclosedColumn;
}

/** The nearest first, and no more than `most`. */
export function traitsOf(start: DisclosedTable, disclosure: Disclosure, most: number): Trait[] {
  const traits: Trait[] = [];
  const paths: Step[][] = [[]];
  for (const path of paths) {
    if (traits.length >= most) break;
    const table = path.at(-1)?.parent ?? start;
    traits.push(...table.columns.filter((column) => isTelling(column, table)).map((column) => ({ path, column })));
    if (path.length === MOST_STEPS) continue;
    const passed = [start, ...path.map(({ parent }) => parent)];
    const steps = stepsFrom(table, disclosure).filter(({ parent }) => !passed.includes(parent));
    paths.push(...steps.map((step) => [...path, step]));
  }
  return traits.slice(0, most);
}

/** Row numbers and pseudonyms are unique by design, and match nothing that an outsider knows. */
function isTelling(column: DisclosedColumn, table: DisclosedTable): boolean {
  const { name, mask, unordered, primaryKeyPosition, affinity, type } = column;
  if (unordered || table.foreignKeys.some((key) => key.column === name)) return false;
  if (primaryKeyPosition > 0 && (affinity === "INTEGER" || /uuid/i.test(type))) return false;
  return !mask || !["hide", "constant", "redact", "pseudonym"].includes(mask.kind);
}

function stepsFrom(table: DisclosedTable, disclosure: Disclosure): Step[] {
  const steps = [...new Set(table.foreignKeys.map((key) => key.referencedTable))].flatMap((name) => {
    const parent = disclosure.tables.find(name) as DisclosedTable;
    const keys = table.foreignKeys.filter((key) => key.referencedTable === name);
    const targets = new Set(keys.map((key) => key.referencedColumn));
    // Keys come as column pairs. Those to one column are separate keys; those to different columns are one.
    if (targets.size === 1) return keys.map((key) => ({ parent, keys: [key] }));
    return targets.size === keys.length ? [{ parent, keys }] : [];
  });
  return steps.filter(({ parent, keys }) =>
    keys.every((key) => {
      const ends = [columnOf(table, key.column), columnOf(parent, key.referencedColumn)];
      return ends.every((end) => end && isPublic(end)) || ends.every((end) => end?.mask?.kind === "pseudonym");
    }),
  );
}

function columnOf(table: DisclosedTable, name: string): DisclosedColumn | undefined {
  return table.columns.find((column) => column.name === name);
}
