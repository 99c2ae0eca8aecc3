import { type DisclosedColumn, type DisclosedTable, sourceOf } from "../../disclosure/disclosure.ts";
import { isReference, type SourceRelation, type SourceSchema } from "../../disclosure/source-schema.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { listsBy } from "../../lists-by-key.ts";
import { HIDE, type Mask, maskLabel } from "../../masks/mask.ts";
import { factsOf } from "../draft/judge/column-facts.ts";
import { judgeColumn } from "../draft/judge/judge-column.ts";
import { subjectOf } from "../draft/judge/table-subject.ts";
import { KINDS, type Kind } from "../draft/judge/vocabulary/kinds.ts";
import type { RawCell, RawColumn, RawRead } from "../unmasked-reader.ts";
import { type Hidden, hiddenBy, type Shown, shownBy } from "./cell-parts.ts";
import { LONGEST_CELL } from "./letters.ts";
import { namesOfVarying, readableRows } from "./readable-rows.ts";

/** Null is the top level. */
export type RoleName = string | null;

/** A hidden column, or two that make a person's name. */
export interface Source {
  readonly id: number;
  readonly table: string;
  readonly columns: readonly string[];
  /** Those from which it is hidden. */
  readonly roles: Set<RoleName>;
  readonly values: Hidden;
  /** `init` takes it for a name or the like, so even a frequent value is one person's. */
  readonly isPersonal: boolean;
}

/** A column of which a role reads text. */
export interface Place {
  readonly table: string;
  readonly column: DisclosedColumn;
  readonly isSummary: boolean;
  readonly roles: Set<RoleName>;
  readonly shown: Shown;
}

/** One pass over the rows of a table. */
export interface Reading {
  readonly table: RawRead["table"];
  readonly withholdsRows?: boolean;
  readonly where?: string;
  readonly groups?: RawRead["groups"];
  /** Empty while hidden values are gathered. */
  readonly places: readonly Place[];
  /** Those in the same table. */
  readonly sources: readonly Source[];
}

interface Plan {
  /** By id. */
  readonly sources: readonly Source[];
  readonly gathering: readonly Reading[];
  readonly searching: readonly Reading[];
}

const { name, email, phone, address, login, identifier, payment, secret, network } = KINDS;
const PERSONAL: readonly (Kind | undefined)[] = [name, email, phone, address, login, identifier];
/** What points to one person or opens a door. Of a table that a role does not list, only such columns are looked for. */
const IDENTIFYING = [...PERSONAL, payment, secret, network];
/** Each two of a table's name columns are one more source. */
const MOST_NAME_COLUMNS = 4;
const LONGEST_NUMBER = 30;
const NAME_PART = /first|last|middle|given|family|maiden|sur|fore|^[fl]_?name|^(pre|vor|nach)?n[oa]m/i;

/** For the roles of one database. What several of them share is in it once. */
export function planOf(views: readonly RoleView[], { relations }: SourceSchema): Plan {
  const byName = new Map(relations.map((relation) => [relation.name, relation]));
  const sources = sourcesOf(views, relations);
  const sourcesIn = listsBy(sources, ({ table }) => table);
  const gathering = [...sourcesIn].map(([table, own]) => {
    const { name, sqlName, withholdsRows } = byName.get(table) as SourceRelation;
    return { table: { name, sqlName }, withholdsRows, places: [], sources: own };
  });

  const varying = namesOfVarying(relations);
  const readings = new Map<string, Omit<Reading, "places"> & { places: Map<string, Place> }>();
  for (const { role, disclosure, dialect } of views) {
    for (const table of disclosure.tables.items) {
      const { summary } = table;
      const { name, sqlName, withholdsRows } = sourceOf(table);
      const where = readableRows(sourceOf(table), dialect, varying);
      const by = summary?.by.map(({ column }) => column);
      const groups = summary && {
        person: summary.person.map(({ column }) => rawOf(column)),
        minGroup: summary.minGroup,
      };
      const key = JSON.stringify([table.name, name, where, groups, by?.map(rawOf)]);
      const own = summary ? [] : (sourcesIn.get(name) ?? []);
      const reading = readings.get(key) ?? {
        table: { name, sqlName },
        withholdsRows,
        where,
        groups,
        sources: own,
        places: new Map(),
      };
      for (const column of by ?? table.columns) {
        const shown = shownBy(column.mask);
        if (!shown) continue;
        const placeKey = JSON.stringify([column.name, column.computed, column.mask && maskLabel(column.mask)]);
        const place = reading.places.get(placeKey) ?? {
          table: table.name,
          column,
          isSummary: !!summary,
          roles: new Set(),
          shown,
        };
        place.roles.add(role.name ?? null);
        reading.places.set(placeKey, place);
        readings.set(key, reading);
      }
    }
  }
  const searching = [...readings.values()].map((reading) => ({ ...reading, places: [...reading.places.values()] }));
  return { sources, gathering, searching };
}

function sourcesOf(views: readonly RoleView[], relations: readonly SourceRelation[]): Source[] {
  const sources = new Map<string, Source>();
  for (const relation of relations) {
    const listings = views.map(({ disclosure }) => disclosure.tables.get(relation.name));
    const kinds = kindsByName(relation);
    const isMaskedSomewhere = (column: string): boolean => listings.some((table) => maskOf(table, column));
    // A view or a partition has only what another table has.
    const hasOwnValues = relation.kind === "table" && relation.partitionOf === undefined;
    const ifUnlisted = (column: string): Mask | undefined =>
      hasOwnValues && (IDENTIFYING.includes(kinds.get(column)) || isMaskedSomewhere(column)) ? HIDE : undefined;

    for (const [at, table] of listings.entries()) {
      const add = (columns: string[], mask: Mask): void => {
        const { name, values } = hiddenBy(mask);
        const key = JSON.stringify([relation.name, columns, name]);
        const source = sources.get(key) ?? {
          id: sources.size,
          table: relation.name,
          columns,
          roles: new Set(),
          values,
          isPersonal: columns.every((column) => PERSONAL.includes(kinds.get(column))),
        };
        source.roles.add(views[at]?.role.name ?? null);
        sources.set(key, source);
      };
      const names: string[] = [];
      for (const { name: column, family } of relation.columns) {
        const mask = table ? maskOf(table, column) : ifUnlisted(column);
        if (!mask || family === "flag") continue;
        add([column], mask);
        if (kinds.get(column) === KINDS.name && NAME_PART.test(column) && names.length < MOST_NAME_COLUMNS)
          names.push(column);
      }
      for (const [place, first] of names.entries())
        for (const second of names.slice(place + 1)) add([first, second], HIDE);
    }
  }
  return [...sources.values()];
}

function maskOf(table: DisclosedTable | undefined, column: string): Mask | undefined {
  return table?.columns.find(({ name }) => name === column)?.mask;
}

/** What `init` takes each column for, without a look at its values. */
function kindsByName(relation: SourceRelation): Map<string, Kind | undefined> {
  const facts = relation.columns.map((column) => factsOf(column, [], isReference(relation, column.name)));
  const subject = subjectOf(relation.name, facts);
  const verdicts = facts.map((column) => [column.name, judgeColumn(column, subject)] as const);
  return new Map(verdicts.map(([column, { kind, isDoubtful }]) => [column, isDoubtful ? undefined : kind]));
}

const rawOf = ({ name, computed }: RawColumn): RawColumn => ({ name, computed });

/** What to ask the engine for, and where each place and source finds its cells in a row. */
export interface Layout {
  readonly read: RawRead;
  readonly cellOf: readonly number[];
  /** By the source's id. */
  readonly valuesOf: ReadonlyMap<number, (row: readonly RawCell[]) => string[]>;
}

export function layoutOf({ table, where, groups, places, sources }: Reading): Layout {
  const columns: RawColumn[] = [];
  const positionOf = ({ name, computed }: RawColumn): number => {
    const at = columns.findIndex((column) => column.name === name && column.computed === computed);
    return at >= 0 ? at : columns.push({ name, computed }) - 1;
  };
  const cellOf = places.map(({ column }) => positionOf(column));
  const valuesOf = sources.map(({ id, columns: names, values }) => {
    const [first = 0, second] = names.map((name) => positionOf({ name }));
    const inRow = (row: readonly RawCell[]): string[] => {
      const text = textOf(row[first]);
      if (second === undefined) return text ? values(text) : [];
      const other = textOf(row[second]);
      return text && other ? [`${text} ${other}`, `${other} ${text}`] : [];
    };
    return [id, inRow] as const;
  });
  return { read: { table, where, groups, columns, longestCell: LONGEST_CELL }, cellOf, valuesOf: new Map(valuesOf) };
}

export function textOf(cell: RawCell | undefined): string {
  if (typeof cell !== "string") return cell ? cell.start : "";
  // 52000, 52000.0 and 52000.00 are one number.
  const mayBeWhole = cell.length <= LONGEST_NUMBER && cell[cell.length - 1] === "0" && cell.includes(".");
  return mayBeWhole ? cell.replace(/^(-?\d+)\.0+$/, "$1") : cell;
}
