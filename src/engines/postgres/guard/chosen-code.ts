import { Refusal } from "../../../errors.ts";
import { ALLOWED_FUNCTIONS } from "./allowed-names.ts";
import type { GuardedQuery } from "./guarded-query.ts";
import { UNIQUE_NAME } from "./projection.ts";

// Which overload, operator or cast a query means depends on types, which only the server knows. It tells in the parse
// tree that `debug_print_parse` sends, before anything has run. A plan would be too late: planning calls functions.

const CALLERS_PART = new RegExp(`:aliasname\\s+${UNIQUE_NAME}\\s`);
/** Every number but a position in the text counts as an oid, so that no field which names a function is missed. */
const NUMBERS = /(?<!(?:location|_start|_end|_len)\s{1,9})\b\d+/g;
const SET_OPERATIONS_TYPES = /:colTypes\s+\(o[\s\d]+/g;

/** Refuses unless one of `notices` is the parse tree, and the caller's part of it calls only what may run. */
export function checkChosenCode(
  notices: readonly string[],
  { buildsJson, fieldFunctions, forbiddenOverloads, access }: GuardedQuery,
): void {
  const tree = notices.find((notice) => CALLERS_PART.test(notice));
  if (tree === undefined) {
    throw new Refusal("QUERY_REJECTED", "The query cannot be checked for functions that are not allowed.", {
      hint: "Send a smaller query.",
      forOwner: "PostgreSQL sent no whole parse tree for debug_print_parse, so a query was refused.",
    });
  }
  const { catalog } = access;
  const callersPart = tree.slice(tree.search(CALLERS_PART));
  const oidsIn = (pattern: RegExp): Set<string> => new Set(callersPart.match(pattern)?.join(" ").match(/\d+/g));
  const mentioned = oidsIn(NUMBERS);
  // An extension's function is trusted behind an operator or an allowed name, but not when it is called by its own name.
  const asField = fieldFunctions.find(
    (code) => mentioned.has(code.oid) && !access.isListed(code) && !ALLOWED_FUNCTIONS.has(code.functionName),
  );
  if (asField) {
    throw new Refusal("QUERY_FAILED", `There is no column or field "${asField.functionName}".`, {
      hint: "The schema lists the columns.",
    });
  }
  const forbidden = forbiddenOverloads.find(({ oid }) => mentioned.has(oid));
  if (forbidden) {
    throw new Refusal(
      "QUERY_REJECTED",
      `The function ${forbidden.functionName}() is not allowed with such arguments.`,
      {
        hint: "Pass other types, such as a column for a row or a number for a text. Or the owner can list it under `functions`.",
        forOwner: `A query was refused because it calls ${forbidden.signature}, which \`extensions\` does not cover.`,
      },
    );
  }
  const called = [...mentioned].flatMap((oid) => catalog.code.get(oid) ?? []);
  // The tree lacks these: the planner adds the casts that a UNION needs, and the JSON functions look theirs up.
  const united = new Set([...oidsIn(SET_OPERATIONS_TYPES)].flatMap((oid) => [oid, catalog.typeOf(oid).baseRow?.oid]));
  const implied = catalog.path.casts.filter(
    ({ implicitTargets, isCastToJson }) =>
      (isCastToJson && buildsJson) || implicitTargets?.some((oid) => united.has(oid)),
  );
  const unlisted = [...called, ...implied].find((code) => !access.mayRun(code));
  if (!unlisted) return;
  throw new Refusal("QUERY_REJECTED", "An operator, cast or function in the query may run code that is not allowed.", {
    hint: "Use built-in types, and if that is not enough, no UNION and no JSON builder. Or ask the owner to list it under `functions`.",
    forOwner: `A query was refused because it may call ${unlisted.signature}. List it in \`functions\` to allow that.`,
  });
}
