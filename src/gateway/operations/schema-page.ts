import { createHash } from "node:crypto";
import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { Access } from "../operation.ts";
import { budgetOf, firstThatFit, jsonBytes, mostThatFit } from "./budget.ts";
import { outdatedCursor, type Place, toCursor } from "./cursor.ts";
import { type SchemaFormat, type TablePart, withShownTypes } from "./schema-format.ts";
import { searchTables } from "./schema-search.ts";

// A compact reply is for finding one's way, so a first call stays well under the budget. The cursor leads to the rest.
const LARGEST_COMPACT_OVERVIEW = 9900;
const FIRST_COMPACT_MATCHES = 5000;

const SHORTEST_TEXT = 8;
const INCOMPLETE = "This reply is incomplete. For the rest, pass next_cursor as `cursor`.";

/** What a schema reply has in every format. */
export interface SchemaFacts {
  readonly restricted_tables: readonly string[];
  readonly dialect: string;
  readonly fingerprint: string;
  readonly next_cursor?: string;
  readonly notes?: readonly string[];
}

export interface Page<Body> {
  readonly data: Body & SchemaFacts;
  /** The tables whose columns it gives. */
  readonly described: readonly DisclosedTable[];
}

/** One reply's worth of the tables that a place selects. */
export class SchemaPager<Body extends { readonly text?: string; readonly mermaid?: string }> {
  readonly #access: Access;
  readonly #place: Place;
  readonly #format: SchemaFormat<Body>;
  readonly #budget: number;
  readonly #remaining: readonly DisclosedTable[];
  readonly #restricted: readonly string[];

  constructor(access: Access, place: Place, format: SchemaFormat<Body>) {
    this.#access = access;
    this.#format = format;
    this.#budget = budgetOf(access.limits);
    const { tables, restricted } = access.disclosure;
    const chosen = place.tables?.flatMap((position) => tables.items[position] ?? []) ?? tables.items;
    const found = place.search === undefined ? chosen : searchTables(chosen, place.search);
    const order = place.search === undefined ? undefined : hashOfOrder(found);
    if (place.order !== undefined && place.order !== order) throw outdatedCursor();
    this.#place = { ...place, order };
    this.#remaining = found.slice(place.from);
    this.#restricted = firstThatFit(restricted.names, this.#budget / 4);
  }

  page(): Page<Body> {
    const { search, tables, all } = this.#place;
    return search === undefined && tables === undefined && !all ? this.#wholeOrIndex() : this.#details();
  }

  #wholeOrIndex(): Page<Body> {
    const all = this.#remaining;
    const { from, compact } = this.#place;
    const whole = (count: number): Page<Body> => this.#withDetails(this.#parts(count), undefined);
    const room = compact ? LARGEST_COMPACT_OVERVIEW : this.#budget;
    if (from === 0 && this.#mostThatFit(all.length, whole, room) === all.length) return whole(all.length);
    const note = compact
      ? `The schema is large, so these are only the names of its ${all.length + from} tables. ` +
        "For columns and keys, call again with `tables` or `search`. next_cursor leads to those of every table."
      : `The schema is too large for one reply, so this is an index of its ${all.length + from} tables. ` +
        "For columns, keys and the diagram, call again with `tables` or `search`.";
    const index = (count: number): Page<Body> => {
      const moreNames = this.#after(count);
      const next = moreNames ?? (compact && { ...this.#place, from: 0, all: true as const });
      const notes = moreNames ? [note, INCOMPLETE] : [note];
      return { data: this.#reply(this.#format.index(all.slice(0, count)), next, notes), described: [] };
    };
    // At least one, so that paging always ends.
    return index(this.#mostThatFit(all.length, index) || 1);
  }

  /** Whole tables, or part of one that is too wide for a reply. */
  #details(): Page<Body> {
    const [first] = this.#parts(1);
    if (!first) {
      const notes = ["No table or column matches the search."];
      return { data: this.#reply(this.#format.index([]), undefined, notes), described: [] };
    }
    const { compact, search, from } = this.#place;
    const whole = (count: number): Page<Body> => this.#withDetails(this.#parts(count), this.#after(count));
    const room = compact && search !== undefined && from === 0 ? FIRST_COMPACT_MATCHES : this.#budget;
    const count = this.#mostThatFit(this.#remaining.length, whole, room) || this.#mostThatFit(1, whole);
    return count > 0 ? whole(count) : this.#partOf(first);
  }

  #partOf({ table, start, end }: TablePart): Page<Body> {
    const part = (count: number, longestText?: number): Page<Body> => {
      const next = start + count < end ? { ...this.#place, column: start + count } : this.#after(1);
      return this.#withDetails([{ table, start, end: start + count }], next, longestText);
    };
    const count = this.#mostThatFit(Math.max(0, end - start - 1), part);
    if (count > 0) return part(count);
    // One column is sent in any case, so that paging ends. Its texts give way.
    let longestText = Math.floor(this.#budget / 8);
    while (longestText >= 2 * SHORTEST_TEXT && jsonBytes(part(1, longestText).data) > this.#budget) longestText >>= 1;
    return part(1, longestText);
  }

  #mostThatFit(most: number, build: (count: number) => Page<Body>, room = this.#budget): number {
    return mostThatFit(most, Math.min(room, this.#budget), (count) => build(count).data);
  }

  #parts(count: number): TablePart[] {
    return this.#remaining.slice(0, count).map((table, at) => ({
      table: withShownTypes(table, this.#access.dialect),
      start: at === 0 ? (this.#place.column ?? 0) : 0,
      end: this.#format.widthOf(table),
    }));
  }

  #after(count: number): Place | undefined {
    if (count >= this.#remaining.length) return undefined;
    return { ...this.#place, from: this.#place.from + count, column: undefined };
  }

  #withDetails(
    parts: readonly TablePart[],
    next: Place | undefined,
    longestText = Math.floor(this.#budget / 8),
  ): Page<Body> {
    const data = this.#reply(this.#format.details(parts, longestText), next, next ? [INCOMPLETE] : []);
    return { data, described: parts.map(({ table }) => table) };
  }

  #reply(body: Body, next: Place | undefined, notes: readonly string[]): Body & SchemaFacts {
    const { disclosure, dialect } = this.#access;
    const allNotes = [
      ...notes,
      ...(this.#restricted.length < disclosure.restricted.items.length ? ["restricted_tables is incomplete."] : []),
    ];
    const { mermaid, ...listing } = body;
    return {
      ...(listing as Body),
      restricted_tables: this.#restricted,
      dialect: dialect.name,
      fingerprint: disclosure.fingerprint,
      ...(mermaid && { mermaid }),
      ...(next && { next_cursor: toCursor(next, disclosure) }),
      ...(allNotes.length > 0 && { notes: allNotes }),
    };
  }
}

function hashOfOrder(tables: readonly DisclosedTable[]): string {
  const names = JSON.stringify(tables.map(({ name }) => name));
  return createHash("sha256").update(names).digest("hex").slice(0, 8);
}
