import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import type { Cell, Parameter, QueryResult } from "../../guard/query.ts";
import { RowCollector } from "../../guard/row-collector.ts";
import type { Access, Operation } from "../operation.ts";
import { budgetOf, firstThatFit, jsonBytes, mostThatFit } from "./budget.ts";
import { cutNotes, filterNotes, maskedUseNotes, shownMaskNotes } from "./notes.ts";

export const LONGEST_QUERY = 16_384;
export const MOST_PARAMETERS = 128;
export const DEFAULT_ROW_LIMIT = 100;
const LONGEST_PARAMETER = 1_000_000;
const SHORTEST_CELL_BYTES = 24;

export interface QueryArguments {
  readonly query: string;
  readonly parameters?: readonly Parameter[];
  readonly row_limit?: number;
}

export interface QueryData {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
  readonly row_count: number;
  readonly effective_limit: number;
  readonly truncated: boolean;
  readonly masked_columns: readonly string[];
  readonly notes?: readonly string[];
}

/** `namesMasksInNotes` is for a reply that has no `masked_columns`. */
export function query(args: QueryArguments, namesMasksInNotes = false): Operation<QueryData> {
  return { sql: args.query, startsWithQuery: true, perform: (access) => answer(access, args, namesMasksInNotes) };
}

export async function answer(access: Access, args: QueryArguments, namesMasksInNotes = false): Promise<QueryData> {
  const { query: sql, parameters = [], row_limit = DEFAULT_ROW_LIMIT } = args;
  checkInput(sql, parameters);
  const rowLimit = Math.min(Math.max(Math.trunc(row_limit) || 1, 1), access.limits.max_rows);
  const result = await access.query(sql, parameters, { max_rows: rowLimit });
  const data = fitReply(access, result, rowLimit, namesMasksInNotes);
  access.facts.tables = result.tables;
  access.facts.row_count = data.row_count;
  return data;
}

function checkInput(sql: string, parameters: readonly Parameter[]): void {
  const invalid = (message: string, hint: string): Refusal => new Refusal("INVALID_INPUT", message, { hint });
  if (sql.length > LONGEST_QUERY && [...sql.slice(0, LONGEST_QUERY * 2 + 1)].length > LONGEST_QUERY) {
    throw invalid(`The query is longer than the limit of ${LONGEST_QUERY} characters.`, "Split it, or use parameters.");
  }
  if (parameters.length > MOST_PARAMETERS) {
    throw invalid(`There are more than ${MOST_PARAMETERS} parameters.`, "Send fewer, or a list as one JSON text.");
  }
  const texts = [sql, ...parameters.filter((parameter) => typeof parameter === "string")];
  if (texts.some((text) => text.length > LONGEST_PARAMETER)) {
    throw invalid(`A parameter is longer than the limit of ${LONGEST_PARAMETER} characters.`, "Send a shorter one.");
  }
  // An engine would stop reading there, and so run something other than what was logged.
  if (texts.some((text) => text.includes("\0"))) throw invalid("The input holds a NUL character.", "Remove it.");
}

function fitReply(access: Access, result: QueryResult, rowLimit: number, namesMasksInNotes: boolean): QueryData {
  const { limits, disclosure } = access;
  const budget = budgetOf(limits);
  const tables = result.tables.map((name) => disclosure.tables.find(name) as DisclosedTable);
  const allMasked = tables.flatMap(({ name, columns }) => columns.flatMap((c) => (c.mask ? `${name}.${c.name}` : [])));
  const masked_columns = firstThatFit(allMasked, budget / 3);
  const notes = [
    ...maskedUseNotes(result.maskedUses, budget / 4),
    ...(namesMasksInNotes ? shownMaskNotes(result.columns, tables) : []),
    ...(masked_columns.length < allMasked.length ? ["masked_columns is incomplete: the schema lists them all."] : []),
    ...filterNotes(tables),
    ...result.notes,
  ];

  const build = ({ rows, cutBy, firstCutRow }: Pick<QueryResult, "rows" | "cutBy" | "firstCutRow">): QueryData => {
    const hasCutCell = firstCutRow !== undefined && firstCutRow < rows.length;
    const allNotes = [...notes, ...cutNotes(cutBy, hasCutCell, rows.length, limits)];
    return {
      columns: result.columns,
      rows,
      row_count: rows.length,
      effective_limit: rowLimit,
      truncated: cutBy !== undefined,
      masked_columns,
      ...(allNotes.length > 0 && { notes: allNotes }),
    };
  };
  const whole = build(result);
  if (jsonBytes(whole) <= budget) return whole;

  const first = (count: number): QueryData =>
    build({ ...result, rows: result.rows.slice(0, count), cutBy: "max_response_bytes" });
  const count = mostThatFit(result.rows.length - 1, budget, first);
  if (count > 0) return first(count);

  // Not even one row fits, so its values are cut further.
  const cutBy = result.rows.length > 1 ? "max_response_bytes" : result.cutBy;
  const narrowed = (extraBytes: number): QueryData => {
    const collector = new RowCollector({ ...limits, max_cell_bytes: SHORTEST_CELL_BYTES + extraBytes });
    for (const row of result.rows.slice(0, 1)) collector.add([...row]);
    return build({
      ...collector.collected,
      cutBy,
      firstCutRow: result.firstCutRow === 0 ? 0 : collector.collected.firstCutRow,
    });
  };
  const narrowest = narrowed(mostThatFit(limits.max_cell_bytes, budget, narrowed));
  if (jsonBytes(narrowest) <= budget) return narrowest;
  throw new Refusal("RESOURCE_LIMIT", `Not one row fits in a reply of ${limits.max_response_bytes} bytes.`, {
    hint: "Select fewer columns, with short names.",
  });
}
