import type { DisclosedColumn, DisclosedTable, Disclosure } from "../disclosure/disclosure.ts";
import { Refusal } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";

// The refusals that every engine gives, worded once. Each is built from disclosed names and the caller's own text.

const MOST_NAMES_LISTED = 30;

function listOf(names: readonly string[]): string {
  const more = names.length - MOST_NAMES_LISTED;
  return `${names.slice(0, MOST_NAMES_LISTED).join(", ") || "none"}${more > 0 ? ` and ${more} more` : ""}`;
}

/** An invisible table gets the same reply as one that does not exist. */
export function unknownTable(written: string, disclosure: Disclosure): Refusal {
  const { names } = disclosure.tables;
  const available = `Available tables: ${listOf(names)}.`;
  const restricted = disclosure.restricted.find(written);
  if (restricted) {
    return new Refusal("QUERY_REJECTED", `Table "${restricted.name}" is restricted by the owner's policy.`, {
      hint: `Answer without it. ${available}`,
      tables: [restricted.name],
    });
  }
  const hint = `${didYouMean(written, names)} ${available}`.trim();
  return new Refusal("QUERY_FAILED", `There is no table "${written}".`, { hint });
}

export function unknownColumn(written: string, tables: readonly DisclosedTable[]): Refusal {
  const namesIn = (table: DisclosedTable): string[] => table.columns.map((column) => column.name);
  const suggestion = didYouMean(written.slice(written.lastIndexOf(".") + 1), tables.flatMap(namesIn));
  const lists = tables.slice(0, 4).map((table) => `Columns of ${table.name}: ${listOf(namesIn(table))}.`);
  const hint = [suggestion, ...lists].join(" ").trim() || "Name a table in FROM, or put text in single quotes.";
  return new Refusal("QUERY_FAILED", `There is no column "${written}".`, { hint });
}

export function notASelect(): Refusal {
  return new Refusal("QUERY_REJECTED", "Only a read-only SELECT is allowed.", {
    hint: "Send one SELECT, or WITH … SELECT. Nothing can be changed through this server.",
  });
}

export function severalStatements(): Refusal {
  return new Refusal("QUERY_REJECTED", "Only one statement is allowed per call.", {
    hint: "Send each SELECT in a call of its own.",
  });
}

export function noStatement(): Refusal {
  return new Refusal("INVALID_INPUT", "The query is empty.", { hint: "Send one SELECT statement." });
}

export function catalogRefused(): Refusal {
  return new Refusal("QUERY_REJECTED", "Catalogs and system tables are restricted.", {
    hint: "Use the schema tools to list tables and columns.",
  });
}

export function functionRefused(name: string): Refusal {
  return new Refusal("QUERY_REJECTED", `The function ${name}() is not allowed.`, {
    hint: "Use the built-in text, date, maths, JSON, aggregate and window functions.",
  });
}

export function wrongParameterCount(expected: number, given: number): Refusal {
  return new Refusal("INVALID_INPUT", `The query takes ${expected} parameter(s), but ${given} were given.`, {
    hint: "Pass one value in `parameters` for each ?, or write the values into the SQL.",
  });
}

/** Empty, or a sentence with a space before it. */
export function pointerToSummaries(uses: readonly Pick<DisclosedColumn, "name" | "summarisedIn">[]): string {
  const columns = [...new Set(uses.flatMap(({ summarisedIn = [] }) => summarisedIn))];
  return columns.length > 0
    ? ` For figures by group that rest on the real values, see a summary: ${listOf(columns)}.`
    : "";
}

export function wouldMislead(uses: readonly Pick<DisclosedColumn, "name" | "summarisedIn">[]): Refusal {
  const names = listOf(uses.map(({ name }) => name));
  return new Refusal("QUERY_REJECTED", `The query works on masked data (${names}), so its answer would mislead.`, {
    hint: `Select a masked column plainly or leave it out. Do not filter, join, sort, group, rename or compute on it.${pointerToSummaries(uses)}`,
  });
}

export function hiddenOrder(): Refusal {
  return new Refusal("QUERY_REJECTED", "Hidden data would decide the order of the rows.", {
    hint: "Write the query another way, or read fewer tables at once.",
  });
}

export function timedOut(milliseconds: number): Refusal {
  return new Refusal("RESOURCE_LIMIT", `The query was stopped at the time limit of ${milliseconds} ms.`, {
    hint: "Filter earlier, join on keys, or aggregate over fewer rows.",
  });
}

export function cancelled(): Refusal {
  return new Refusal("RESOURCE_LIMIT", "The call was cancelled before it finished.", { hint: "Send it again." });
}

export function unavailable(forOwner: string): Refusal {
  return new Refusal("DATABASE_UNAVAILABLE", "The database cannot be read right now.", {
    hint: "Try again shortly. If it keeps failing, the owner will find the cause in the server's log.",
    forOwner,
  });
}

/** It never says how much was read, since hidden rows count towards that. Without `maxScanMb`, the limit is the cluster's. */
export class ScanTooLarge extends Refusal {
  readonly maxScanMb: number | undefined;

  constructor(maxScanMb?: number) {
    const limit = maxScanMb === undefined ? "the cluster's limit" : `the limit of ${maxScanMb} MB (max_scan_mb)`;
    super("RESOURCE_LIMIT", `The query was stopped because it reads more data than ${limit}.`, {
      hint: "Add a condition on the partition column, such as a range of dates, or select fewer columns.",
    });
    this.maxScanMb = maxScanMb;
  }
}
