import type { ColumnFacts } from "./column-facts.ts";
import { isKnownWord } from "./name-words.ts";
import type { Subject } from "./table-subject.ts";
import { doubtful, recognised, shown, type Verdict } from "./verdict.ts";
import { KEY_WORDS, RECORDS } from "./vocabulary/harmless.ts";
import { KINDS } from "./vocabulary/kinds.ts";
import { SERVICES } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

const ACCOUNTS = new Terms("user account customer member profile person contact subscriber");
/** The part that one of the database's own users plays: `target_user_id`. So does a word in -ed or -ing. */
const ROLES = new Terms("target other original origin assign root super sub dest destination own");
const CASES = new Terms("case docket citation warrant booking");
const LONG_NUMBER = /^\d{5,}$/;

const AT_ANOTHER_SERVICE: Verdict = {
  ...recognised(KINDS.identifier, "name"),
  reason: "a person's id at another service",
};

/** An id that looks like any key, but by which someone can be looked up outside this database. */
export function judgeOutsideId(column: ColumnFacts, subject: Subject): Verdict | undefined {
  const { words, shape, isReference, isPrimaryKey } = column;
  if (isReference || shape === "flag" || shape === "date") return undefined;
  const last = words.at(-1);
  const isId = KEY_WORDS.has(last) || last === "uid";
  if (
    subject.isLegal &&
    CASES.has(words.at(-2)) &&
    (isId || last === "number") &&
    !(isPrimaryKey && shape === "number")
  )
    return doubtful({ ...AT_ANOTHER_SERVICE, reason: "number of a court case, which leads to a person" });
  if (!isId) return undefined;

  const namesAnAccount = ACCOUNTS.has(words.at(-2));
  const issuer = words.slice(0, namesAnAccount ? -2 : -1);
  const isOfAPerson = namesAnAccount || subject.about === "people";
  // `GitHubId` comes as git, hub, id.
  const namesAService = SERVICES.has(issuer.at(-1)) || SERVICES.has(issuer.slice(-2).join(""));
  if (namesAService && isOfAPerson) return AT_ANOTHER_SERVICE;
  const mayBeOfAPerson = subject.leadsToPeople && subject.about === "unknown" && !RECORDS.occursIn(subject.words);
  if (namesAService && mayBeOfAPerson) return doubtful(AT_ANOTHER_SERVICE);
  // Tables of linked logins name the service in a column of its own.
  const isProvided = issuer.join() === "provider" ? namesAnAccount || last === "uid" : words.join() === "uid";
  if (isProvided && subject.columns.some((other) => other.words[0] === "provider")) return AT_ANOTHER_SERVICE;
  // A longer name, such as `lender_committee_contact_id`, describes a reference.
  const mayNameAService = isOfAPerson && !isPrimaryKey && issuer.length === 1;
  return mayNameAService ? byUnknownIssuer(issuer[0] as string, column, subject) : undefined;
}

/** No list has every service. `acme_user_id` is judged by how it differs from the table's own `user_id`. */
function byUnknownIssuer(issuer: string, column: ColumnFacts, subject: Subject): Verdict | undefined {
  if (isKnownWord(issuer) || ROLES.has(issuer) || /(ed|ing)$/.test(issuer)) return undefined;
  const { words, shape, values } = column;
  const areLongAndUnique =
    values.length > 1 && new Set(values).size === values.length && values.every((value) => LONG_NUMBER.test(value));
  if (areLongAndUnique) return doubtful(AT_ANOTHER_SERVICE);
  if (!ACCOUNTS.has(words.at(-2))) return undefined;
  const ownKey = subject.columns.find((other) => other.words.join() === `${words.at(-2)},id`);
  const isForeign = ownKey ? ownKey.shape !== shape || subject.words.includes(issuer) : shape === "text";
  return doubtful(isForeign ? AT_ANOTHER_SERVICE : shown("key, or a person's id at another service"));
}
