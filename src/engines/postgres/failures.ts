import { ownerSqlOf } from "../../disclosure/disclosure.ts";
import { ConfigError, Refusal } from "../../errors.ts";
import { Locked } from "../../guard/query.ts";
import { cancelled, notASelect, unavailable, unknownColumn } from "../../guard/refusals.ts";
import { RunFailed } from "../../guard/session.ts";
import { GUIDANCE } from "./dialect.ts";
import type { GuardedQuery } from "./guard/guarded-query.ts";
import { UNIQUE_NAME } from "./guard/projection.ts";
import type { Step, StepFailed } from "./wire/client.ts";
import { LOCK_NOT_AVAILABLE } from "./wire/connections.ts";
import { wrongLabelHint } from "./wrong-label.ts";

// PostgreSQL's errors, in words that the caller may read. Its DETAIL and CONTEXT are never passed on.

const SYSTEM_COLUMNS = ["ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"];
const LONGEST_NAME = 300;
const DOTTED_NAME = /^(?:(?:"(?:[^"]|"")+"|[\p{L}\p{N}_$]+)(?:\s*\.\s*)?)+/u;

/** What a code means, for when the server's own message may quote a hidden value. */
const PLAIN_CAUSES: Readonly<Record<string, string>> = {
  "21000": "a subquery used as a value gave more than one row",
  "22003": "a number is out of range",
  "22007": "a text is not a valid date or time",
  "22008": "a date or time is out of range",
  "22012": "division by zero",
  "2201B": "a regular expression is not valid",
  "22023": "a function was given a value that it cannot take",
  "22P02": "a text is not valid for the type it is cast to",
};

/** Its hint lists an enum's labels, which may have changed since the catalog was read. */
export class WrongLabel extends RunFailed {}

/** The error to throw for a step of a guarded query. `stage` says how far the server got. */
export function describeFailure({ cause, step }: StepFailed, stage: Step["kind"], query: GuardedQuery): Error {
  const { code = "", position, where = "" } = cause;
  const [message, hint] = [asWritten(cause.message), cause.hint && asWritten(cause.hint)];
  // The message would tell a schema that is hidden from one that does not exist.
  if (code === "3F000" || code === "42704" || (code === "42501" && query.searchesText)) {
    return new Refusal(
      "QUERY_FAILED",
      "The query names a collation, search configuration or window that does not exist.",
      {
        hint: "Use a built-in one, such as \"C\" or 'english', without a schema.",
        forOwner: stage === "execute" ? `A query failed with SQLSTATE ${code}.` : undefined,
      },
    );
  }
  const general = generalFailure(code, message);
  if (general) return general;
  const labels = wrongLabelHint(cause, query.access);
  if (stage === "parse") {
    const sql = step?.kind === "parse" ? step.text : query.sql;
    const fromFault = position ? [...sql].slice(Number(position) - 1).join("") : "";
    if (fromFault.length > query.sql.length - query.callerStart) {
      return new Refusal("QUERY_FAILED", "The policy's own SQL for a table cannot be compiled with this query.", {
        hint: "Write the query another way, or ask the owner to look at the server's log.",
        forOwner: `A mask, row filter or computed column cannot be compiled: ${message}.`,
      });
    }
    // The message would name the type that the function takes, which may be a hidden table's row.
    if (code === "42846" && query.fieldFunctions.length > 0) {
      return new Refusal("QUERY_FAILED", "A value cannot be cast as written, or a column does not exist.", {
        hint: "Check the casts, and the names after each dot.",
      });
    }
    const [name] = (code === "42703" && DOTTED_NAME.exec(fromFault.slice(0, LONGEST_NAME))) || [];
    // A name that a parenthesis follows is a function, and the missing column is a field of its result.
    if (name && !fromFault.startsWith("(", name.length)) return missingColumn(name, query);
    return new Refusal("QUERY_FAILED", `PostgreSQL cannot compile the query: ${message}.`, {
      hint: labels ?? `${hint ?? "Correct the SQL."} ${GUIDANCE}`,
    });
  }
  if (stage === "bind") return unfitParameter(message, where, query, labels);
  const behind = query.tables.map(({ name }) => name).join(", ") || "a query";
  // Otherwise the labels would tell which conversion failed on a hidden value.
  const isCallersLabel =
    labels && !query.runsDatabaseCode && query.tables.every((table) => ownerSqlOf(table).length === 0);
  return new (isCallersLabel ? WrongLabel : RunFailed)({
    message,
    plainCause: PLAIN_CAUSES[code] ?? `SQLSTATE ${code}`,
    hint: isCallersLabel ? labels : "Guard against the values that break it, with CASE, NULLIF or a pattern.",
    readInPlace: query.tables,
    // Encoding errors quote bytes, and can come from inside a mask.
    mayComeFromDatabaseCode: query.runsDatabaseCode || code === "22021" || code === "22P05",
    forOwner: /^(42|55|P0|38|39|2F|HV)/.test(code)
      ? `A view, function or filter behind ${behind} failed with SQLSTATE ${code}. PostgreSQL's log has the message.`
      : undefined,
  });
}

/** Without the names and schemas that the guard has added. */
function asWritten(message: string): string {
  return message
    .replaceAll(new RegExp(`${UNIQUE_NAME}(_\\d+)?`, "g"), "…")
    .replace(/^function pg_catalog\./, "function ");
}

function unfitParameter(
  message: string,
  context: string,
  { parameters }: GuardedQuery,
  labels: string | undefined,
): Refusal {
  // PostgreSQL 13 does not say which it was. Then it counts as a variable, if there is one.
  const [, number] = /\$(\d+)/.exec(context) ?? [];
  const suspects = number ? parameters.slice(Number(number) - 1, Number(number)) : parameters;
  if (suspects.some(({ isVariable }) => isVariable)) {
    return new Refusal("QUERY_REJECTED", "Your role's row filter cannot use a value that you were given.", {
      hint: "Ask the owner for access.",
      forOwner: "The value of a row filter's variable does not have the type of what it is compared with.",
    });
  }
  return new Refusal("QUERY_FAILED", `A parameter does not fit where it is used: ${message}.`, {
    hint: labels ?? "Pass a value of the column's type.",
    reason: "A parameter does not fit where it is used.",
  });
}

/** Failures that are not about what the SQL says. */
function generalFailure(code: string, message: string): Error | undefined {
  if (code === "57014") return cancelled();
  if (code === LOCK_NOT_AVAILABLE) return new Locked();
  if (code === "25006") return notASelect();
  if (code === "42501")
    return new ConfigError(`PostgreSQL: ${message}. \`check\` prints the GRANTs that the policy needs.`);
  if (/^(40|58|XX00[12])/.test(code)) return unavailable(`PostgreSQL gave up on a query with SQLSTATE ${code}.`);
  if (!/^5[34]/.test(code)) return undefined;
  return new Refusal("RESOURCE_LIMIT", "The query is too large or too complex for the database server.", {
    hint: "Build smaller values, and sort, group and join fewer rows.",
    forOwner: `PostgreSQL ran into one of its limits, with SQLSTATE ${code}.`,
  });
}

function missingColumn(written: string, { tables }: GuardedQuery): Refusal {
  const name = written.replaceAll(/"|\s+(?=\.)|(?<=\.)\s+/g, "");
  const last = name.slice(name.lastIndexOf(".") + 1).toLowerCase();
  if (SYSTEM_COLUMNS.includes(last)) {
    return new Refusal("QUERY_REJECTED", `The system column ${last} is not available.`, {
      hint: "Use the primary key, or row_number() OVER (…).",
    });
  }
  const refusal = unknownColumn(name, tables);
  const meant = tables
    .flatMap(({ columns }) => columns)
    .find((column) => column.name !== last && column.name.toLowerCase() === last);
  if (!meant) return refusal;
  return new Refusal(refusal.code, refusal.message, { hint: `Write "${meant.name}", in double quotes.` });
}
