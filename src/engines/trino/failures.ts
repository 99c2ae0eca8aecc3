import { readsValue } from "../../disclosure/disclosure.ts";
import { ConfigError, Refusal } from "../../errors.ts";
import { unavailable, unknownColumn } from "../../guard/refusals.ts";
import { RunFailed } from "../../guard/session.ts";
import { cannotCompile } from "./dialect.ts";
import { type CheckedQuery, UNIQUE_NAME } from "./guard/guarded-query.ts";
import type { StatementFailed } from "./wire/client.ts";

// Trino's errors, in words that the caller may read.

/** A node died, was shut down or could not be reached. */
const LOST_NODE =
  /^(REMOTE_|TOO_MANY_REQUESTS_FAILED|PAGE_TRANSPORT_|NO_NODES_AVAILABLE|SERVER_(STARTING_UP|SHUTTING_DOWN)|ABANDONED_TASK)/;
const STOPPED = /^(ADMINISTRATIVELY_|USER_CANCELED|ABANDONED_QUERY|QUERY_(QUEUE_FULL|REJECTED))/;
const TOO_LARGE =
  /^(COMPILER_ERROR|QUERY_TEXT_TOO_LARGE|QUERY_HAS_TOO_MANY_STAGES|TOO_MANY_|PAGE_TOO_LARGE|OPTIMIZER_TIMEOUT|\w*EXCEEDED_)/;

/** The errors that a value in the caller's own expression causes, and what each means. No other's message is quoted. */
const PLAIN_CAUSES: Readonly<Record<string, string>> = {
  DIVISION_BY_ZERO: "a division by zero",
  INVALID_CAST_ARGUMENT: "a value cannot be cast to that type. Use TRY_CAST",
  INVALID_FUNCTION_ARGUMENT: "a function was given a value that it cannot take",
  INVALID_WINDOW_FRAME: "a window's frame is not valid",
  NUMERIC_VALUE_OUT_OF_RANGE: "a number is out of range. Cast it to a wider type first",
  SUBQUERY_MULTIPLE_ROWS: "a subquery used as a value gave more than one row",
};
const OTHER_CAUSES: Readonly<Record<string, string>> = {
  NOT_SUPPORTED: "Trino does not support a part of it, such as recursion past its limit of levels",
  UNSUPPORTED_SUBQUERY: "Trino does not support a correlated subquery of that shape. Write it as a join",
};

/** Failures that are not about what the SQL says. Their messages may name files, and so hidden partitions. */
export function generalFailure({ errorName, errorType }: StatementFailed): Error | undefined {
  if (LOST_NODE.test(errorName) || STOPPED.test(errorName)) {
    const cause = STOPPED.test(errorName)
      ? "The cluster stopped the query"
      : "The cluster lost a node during the query";
    return new Refusal("DATABASE_UNAVAILABLE", `${cause}, so there is no answer.`, {
      hint: "Try again shortly.",
      forOwner: `${cause} (${errorName}).`,
    });
  }
  if (errorType === "INSUFFICIENT_RESOURCES" || TOO_LARGE.test(errorName)) {
    return new Refusal("RESOURCE_LIMIT", "The query is too large or too complex for the cluster.", {
      hint:
        "Put a condition on the partition column, and sort, group and join fewer rows and columns. " +
        "Trino reads a table anew for each use of a CTE and each level of recursion, so ask for that part first.",
      forOwner: `The cluster ran into one of its limits: ${errorName}.`,
    });
  }
  if (errorName === "PERMISSION_DENIED")
    return new ConfigError(
      "Trino denied the connected account a table, column, function or session property that a query needs. Its query history names which.",
    );
  return errorType === "EXTERNAL"
    ? unavailable(`The cluster could not read its storage: ${errorName}. Its query history has more.`)
    : undefined;
}

/** For a failure over the stand-ins, which hold no data. */
export function compileFailure({ errorName, message }: StatementFailed, { tables }: CheckedQuery): Refusal {
  if (/^(MISSING_(CATALOG|SCHEMA)_NAME|(CATALOG|SCHEMA)_NOT_FOUND)$/.test(errorName))
    return cannotCompile(
      "it names a table in a place where none was expected",
      "Name each table in FROM or JOIN, and each CTE before its use.",
    );
  const said = asWritten(message);
  const [, column] = (errorName === "COLUMN_NOT_FOUND" && /^Column '(.*)' cannot be resolved/s.exec(said)) || [];
  if (column !== undefined) return unknownColumn(column, tables);
  return cannotCompile(said, errorName === "TYPE_MISMATCH" ? "CAST one side to the other's type." : undefined);
}

export function runFailure({ errorName, message }: StatementFailed, { tables }: CheckedQuery): RunFailed {
  const runsOverRawValues = tables.some(
    ({ kind, columns }) => kind !== "table" || columns.some((column) => column.mask && readsValue(column)),
  );
  return new RunFailed({
    message: asWritten(message),
    plainCause: PLAIN_CAUSES[errorName] ?? OTHER_CAUSES[errorName] ?? errorName,
    hint: "Guard against the values that break it, with TRY, CASE or NULLIF.",
    readInPlace: tables,
    mayComeFromDatabaseCode: runsOverRawValues || (tables.length > 0 && !Object.hasOwn(PLAIN_CAUSES, errorName)),
  });
}

/** Without the place, which is in our text, and without the names that the guard has added. */
export function asWritten(message: string): string {
  return message
    .replace(/^line \d+:\d+: /, "")
    .replace(new RegExp(String.raw`${UNIQUE_NAME}\w*(?: AS)? ?`, "gi"), "")
    .replace(/\.$/, "");
}
