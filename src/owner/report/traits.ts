import { type DisclosedColumn, type DisclosedTable, type Disclosure, isPublic } from "../../disclosure/disclosure.ts";
import { type ForeignKey, isReference } from "../../disclosure/source-schema.ts";
import { isPseudonym } from "../../masks/mask.ts";
import { MASKS } from "../../masks/table.ts";

const MOST_STEPS = 3;

/** From a row to the one row that it references. */
interface Step {
  readonly parent: DisclosedTable;
  readonly keys: ForeignKey["pairs"];
}

/** Something the assistant can read about a row, in the row itself or by joining. */
export interface Trait {
  readonly path: readonly Step[];
  readonly column: DisclosedColumn;
}

/** With its table, if that is another. */
export function traitName({ path, column }: Trait): string {
  return path.length > 0 ? `${path.at(-1)?.parent.name}.${column.name}` : column.name;
}

/** The nearest first, and no more than `most`. */
export function traitsOf(start: DisclosedTable, disclosure: Disclosure, most: number): Trait[] {
  const traits: Trait[] = [];
  const paths: Step[][] = [[]];
  for (const path of paths) {
    if (traits.length >= most) break;
    const table = path.at(-1)?.parent ?? start;
    traits.push(...table.columns.filter((column) => canIdentify(column, table)).map((column) => ({ path, column })));
    if (path.length === MOST_STEPS) continue;
    const passed = [start, ...path.map(({ parent }) => parent)];
    const steps = stepsFrom(table, disclosure).filter(({ parent }) => !passed.includes(parent));
    paths.push(...steps.map((step) => [...path, step]));
  }
  return traits.slice(0, most);
}

/** Row numbers and pseudonyms are unique by design, and match nothing that an outsider knows. */
function canIdentify(column: DisclosedColumn, table: DisclosedTable): boolean {
  const { name, mask, unordered, primaryKeyPosition, affinity, family } = column;
  if ((unordered && mask?.kind !== "json_keys") || isReference(table, name)) return false;
  if (primaryKeyPosition > 0 && (affinity === "INTEGER" || family === "uuid")) return false;
  return !mask || MASKS[mask.kind].reveals === "part";
}

function stepsFrom(table: DisclosedTable, disclosure: Disclosure): Step[] {
  return table.foreignKeys.flatMap(({ referencedTable, pairs: keys }) => {
    const parent = disclosure.tables.find(referencedTable) as DisclosedTable;
    const canJoin = keys.every((key) => {
      const ends = [columnOf(table, key.column), columnOf(parent, key.referencedColumn)];
      return (
        ends.every((end) => end && isPublic(end)) ||
        ends.every((end) => isPseudonym(end?.mask) && end?.mask?.setting === ends[0]?.mask?.setting)
      );
    });
    return canJoin ? { parent, keys } : [];
  });
}

function columnOf(table: DisclosedTable, name: string): DisclosedColumn | undefined {
  return table.columns.find((column) => column.name === name);
}
