import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import { keyColumnsOf } from "../../disclosure/source-schema.ts";
import { Refusal } from "../../errors.ts";
import { unknownTable } from "../../guard/refusals.ts";
import { shorten } from "../../guard/row-collector.ts";
import { maskLabel } from "../../masks/mask.ts";
import { FINGERPRINT } from "../../policy/role.ts";
import type { Access, Operation } from "../operation.ts";
import { budgetOf, firstThatFit, mostThatFit } from "./budget.ts";
import { fromCursor, type Place, toCursor } from "./cursor.ts";
import { mermaidDiagram } from "./mermaid.ts";

const LONGEST_SEARCH = 200;

export interface SchemaArguments {
  readonly tables?: readonly string[];
  readonly search?: string;
  readonly cursor?: string;
}

export interface SchemaData {
  /** Only names, in the index of a large schema. */
  readonly tables: readonly (Pick<TableDetails, "name"> & Partial<TableDetails>)[];
  readonly restricted_tables: readonly string[];
  readonly dialect: string;
  readonly fingerprint: string;
  readonly mermaid: string;
  readonly next_cursor?: string;
  readonly notes?: readonly string[];
}

interface TableDetails {
  readonly name: string;
  readonly description?: string;
  readonly row_filtered?: true;
  readonly columns: readonly {
    readonly name: string;
    readonly type: string;
    readonly affinity: string;
    readonly nullable: boolean;
    readonly primary_key_position: number;
    readonly masked: boolean;
    readonly mask?: string;
    readonly description?: string;
  }[];
  readonly foreign_keys: readonly { column: string; referenced_table: string; referenced_column: string }[];
}

export function inspectSchema(args: SchemaArguments): Operation<SchemaData> {
  return {
    perform(access) {
      const { disclosure } = access;
      const place = args.cursor ? fromCursor(args.cursor, disclosure) : firstPlace(args, disclosure);
      const page = new SchemaPage(access, place);
      const data = place.search === undefined && place.tables === undefined ? page.wholeOrIndex() : page.details();
      access.facts.tables = data.tables.flatMap(({ name, columns }) => (columns ? name : []));
      return data;
    },
  };
}

export function verifySchema(expected: string): Operation<{ matches: boolean; actual_fingerprint: string }> {
  return {
    ignoresPin: true,
    perform({ disclosure: { fingerprint } }) {
      if (FINGERPRINT.test(expected)) {
        return { matches: expected.toLowerCase() === fingerprint, actual_fingerprint: fingerprint };
      }
      throw new Refusal("INVALID_INPUT", "A fingerprint is 64 hex digits.", { hint: "Take it from inspect_schema." });
    },
  };
}

function firstPlace({ tables = [], search }: SchemaArguments, disclosure: Disclosure): Place {
  if (search && search.length > LONGEST_SEARCH) {
    throw new Refusal("INVALID_INPUT", `A search is at most ${LONGEST_SEARCH} characters.`, { hint: "Send one word." });
  }
  const positions = [...new Set(tables)].map((written) => {
    const table = disclosure.tables.find(written);
    if (!table) throw unknownTable(written, disclosure);
    return disclosure.tables.items.indexOf(table);
  });
  return { from: 0, search: search || undefined, tables: tables.length > 0 ? [...new Set(positions)] : undefined };
}

/** One reply's worth of the tables that a place selects. */
class SchemaPage {
  readonly #access: Access;
  readonly #place: Place;
  readonly #budget: number;
  readonly #remaining: readonly DisclosedTable[];
  readonly #restricted: readonly string[];

  constructor(access: Access, place: Place) {
    this.#access = access;
    this.#place = place;
    this.#budget = budgetOf(access.limits);
    const { tables, restricted } = access.disclosure;
    const chosen = place.tables?.flatMap((position) => tables.items[position] ?? []) ?? tables.items;
    const wanted = place.search?.toLowerCase() ?? "";
    const matches = (named: { name: string; description?: string }): boolean =>
      `${named.name}\n${named.description ?? ""}`.toLowerCase().includes(wanted);
    this.#remaining = chosen.filter((table) => matches(table) || table.columns.some(matches)).slice(place.from);
    this.#restricted = firstThatFit(restricted.names, this.#budget / 4);
  }

  wholeOrIndex(): SchemaData {
    const all = this.#remaining;
    const whole = (count: number): SchemaData => this.#withDetails(all.slice(0, count), undefined);
    if (this.#place.from === 0 && mostThatFit(all.length, this.#budget, whole) === all.length) return whole(all.length);
    const note =
      `The schema is too large for one reply, so this is an index of its ${all.length + this.#place.from} tables. ` +
      "For columns, keys and the diagram, call again with `tables` or `search`.";
    return this.#longest(all.length, (count) => {
      const tables = all.slice(0, count).map(({ name }) => ({ name }));
      return this.#reply(tables, mermaidDiagram([]), this.#after(count), [note]);
    });
  }

  /** Whole tables, or part of one that is too wide for a reply. */
  details(): SchemaData {
    const [first, ...others] = this.#remaining;
    if (!first) return this.#reply([], mermaidDiagram([]), undefined, ["No table or column matches the search."]);
    const start = this.#place.column ?? 0;
    const part = (end?: number): DisclosedTable => {
      const columns = first.columns.slice(start, end);
      const foreignKeys = first.foreignKeys.map((key) => ({
        ...key,
        pairs: key.pairs.filter((pair) => columns.some(({ name }) => name === pair.column)),
      }));
      return { ...first, columns, foreignKeys };
    };
    const tables = [part(), ...others];
    const whole = (count: number): SchemaData => this.#withDetails(tables.slice(0, count), this.#after(count));
    const count = mostThatFit(tables.length, this.#budget, whole);
    if (count > 0 || first.columns.length - start <= 1) return whole(count || 1);
    return this.#longest(first.columns.length - start - 1, (columns) =>
      this.#withDetails([part(start + columns)], { ...this.#place, column: start + columns }),
    );
  }

  /** Holds at least one item, so that paging always ends. */
  #longest(most: number, build: (count: number) => SchemaData): SchemaData {
    return build(mostThatFit(most, this.#budget, build) || 1);
  }

  #after(count: number): Place | undefined {
    if (count >= this.#remaining.length) return undefined;
    return { ...this.#place, from: this.#place.from + count, column: undefined };
  }

  #withDetails(tables: readonly DisclosedTable[], next: Place | undefined): SchemaData {
    const longestText = Math.floor(this.#budget / 8);
    const details = tables.map((table) => detailsOf(table, longestText));
    return this.#reply(details, mermaidDiagram(tables), next, []);
  }

  #reply(tables: SchemaData["tables"], mermaid: string, next: Place | undefined, notes: string[]): SchemaData {
    const { disclosure, dialect } = this.#access;
    const allNotes = [
      ...notes,
      ...(next ? ["This reply is incomplete. For the rest, pass next_cursor as `cursor`."] : []),
      ...(this.#restricted.length < disclosure.restricted.items.length ? ["restricted_tables is incomplete."] : []),
    ];
    return {
      tables,
      restricted_tables: this.#restricted,
      dialect: dialect.name,
      fingerprint: disclosure.fingerprint,
      mermaid,
      ...(next && { next_cursor: toCursor(next, disclosure) }),
      ...(allNotes.length > 0 && { notes: allNotes }),
    };
  }
}

/** After the owner's words, which are cut to fit. */
function withSearchHint(
  { sqlName, searchModule }: DisclosedTable,
  description: string | undefined,
): { description?: string } {
  const hint =
    searchModule && `Full-text table (${searchModule.toUpperCase()}): search it with WHERE ${sqlName} MATCH 'words'.`;
  return description || hint ? { description: [description, hint].filter(Boolean).join(" ") } : {};
}

function detailsOf(table: DisclosedTable, longestText: number): TableDetails {
  const described = (text: string | undefined): { description?: string } =>
    text ? { description: shorten(text, longestText) } : {};
  return {
    name: table.name,
    ...withSearchHint(table, described(table.description).description),
    ...((table.rows !== undefined || table.withholdsRows) && { row_filtered: true }),
    columns: table.columns.map(({ name, type, affinity, nullable, primaryKeyPosition, mask, description }) => ({
      name,
      type,
      affinity,
      nullable,
      primary_key_position: primaryKeyPosition,
      masked: mask !== undefined,
      ...(mask && { mask: maskLabel(mask) }),
      ...described(description),
    })),
    foreign_keys: keyColumnsOf(table).map((key) => ({
      column: key.column,
      referenced_table: key.referencedTable,
      referenced_column: key.referencedColumn,
    })),
  };
}
