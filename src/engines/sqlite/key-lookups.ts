import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { addTo } from "../../lists-by-key.ts";
import type { Outline, Span, Syntax, TableReference } from "../../sql/outline.ts";
import { isWord, type Token, unquote } from "../../sql/tokens.ts";
import { findKeyLookups, type Lookup as LookupOf, type TableColumn } from "../outlined/key-lookups.ts";
import { quoteName } from "./dialect.ts";
import type { BoundValue } from "./file/driver.ts";
import type { Source } from "./guard/source.ts";
import { parameterNumbers } from "./guard/statement-shape.ts";
import { collationsOf } from "./guard/storage.ts";
import { foldCase, possibleNames } from "./tokens.ts";

// Finds the conditions that may pass a table's barrier. Privacy does not rest on this: the barrier checks each column,
// and takes only the operator and the values.

/** A literal, or one of the caller's parameters. */
export interface Constant {
  readonly kind: "constant";
  valueIn(parameters: readonly BoundValue[]): BoundValue | Uint8Array;
}

export type Lookup = LookupOf<Constant>;

/** The query needs only the rows that meet all the look-ups of one of these lists. With no list, it needs every row. */
export type WantedRows = readonly (readonly Lookup[])[];

const MOST_VALUES = 1000;
const MOST_REFERENCES = 8;
/** Only after one of these can a name be a table's or a CTE's. */
const BEFORE_TABLE = ["from", "join", "in", "with", "recursive", ",", "(", "."];

/** One view serves every reference to its table, so it is narrowed only if each of them has a look-up. */
export function wantedRowsOf(
  outline: Outline,
  tables: readonly DisclosedTable[],
  source: Source,
): Map<DisclosedTable, WantedRows> {
  const { tokens } = outline.syntax;
  if (hasJoinsOfItsOwn(outline)) return new Map();
  const byName = new Map(tables.map((table) => [foldCase(table.name), table]));
  const tableOf = new Map<TableReference, DisclosedTable>();
  for (const reference of outline.tables) {
    const table = byName.get(foldCase(reference.parts.at(-1) ?? ""));
    if (table) tableOf.set(reference, table);
  }
  const numbers = parameterNumbers(tokens);
  const collations = new Map<object, string | undefined>();
  const collationOf = ({ table, column }: TableColumn): string | undefined => {
    if (table.kind === "table" && !collations.has(column))
      collations.set(column, collationsOf(source, source.relationSql(table.name), [quoteName(column.name)])?.[0]);
    return collations.get(column);
  };
  const lookups = findKeyLookups(outline, tableOf, {
    literalOf: (syntax, span) => constantOf(syntax, span, numbers),
    weakerThanAnd: [],
    foldCase,
    takes: (_, values) => values.length <= MOST_VALUES,
    compareAlike: (a, b) =>
      a.column.affinity === b.column.affinity && collationOf(a) !== undefined && collationOf(a) === collationOf(b),
    carries: () => true,
  });

  const wanted = new Map<DisclosedTable, (readonly Lookup[])[]>();
  for (const [reference, table] of tableOf) addTo(wanted, table, lookups.get(reference) ?? []);
  const mentions = new Map<string, Token[]>();
  for (const [at, token] of tokens.entries()) {
    const mayBeTable = BEFORE_TABLE.includes(tokens[at - 1]?.text.toLowerCase() ?? "") && tokens[at + 1]?.text !== ".";
    if (mayBeTable) for (const name of possibleNames([token])) addTo(mentions, name, token);
  }
  // The outline is a guess. If it missed a reference, that one would lose rows.
  const isWhole = (table: DisclosedTable, lists: WantedRows): boolean =>
    lists.length === mentions.get(foldCase(table.name))?.length && lists.every(({ length }) => length > 0);
  return new Map([...wanted].filter(([table, lists]) => lists.length <= MOST_REFERENCES && isWhole(table, lists)));
}

/** The outline reads joins as other engines do. In SQLite a comma binds like JOIN, and LEFT RIGHT means FULL. */
function hasJoinsOfItsOwn({ selects, syntax }: Outline): boolean {
  return (
    syntax.tokens.some((token) => isWord(token, "right", "full")) ||
    selects.some(
      ({ sources, joins }) =>
        sources.length > joins.length + 1 && joins.some(({ using, isNatural }) => using || isNatural),
    )
  );
}

/** Not a fraction, which JavaScript may round otherwise than SQLite. */
function constantOf(syntax: Syntax, span: Span, numbers: ReadonlyMap<Token, number>): Constant | undefined {
  const { start, end } = syntax.bare(span);
  const isNegative = syntax.is(start, "-");
  const token = syntax.tokens[end - 1];
  if (!token || end - start !== (isNegative ? 2 : 1)) return undefined;
  const constant = (valueIn: Constant["valueIn"]): Constant => ({ kind: "constant", valueIn });
  if (/^\d{1,18}$/.test(token.text)) return constant(() => BigInt(token.text) * (isNegative ? -1n : 1n));
  if (isNegative) return undefined;
  const number = numbers.get(token);
  if (number) return constant((parameters) => parameters[number - 1] ?? null);
  // The driver would hand an empty blob on as NULL.
  if (token.kind !== "string" || /^x''$/i.test(token.text)) return undefined;
  return constant(() => (token.text.startsWith("'") ? unquote(token) : Buffer.from(token.text.slice(2, -1), "hex")));
}
