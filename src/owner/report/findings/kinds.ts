import type { WarningKind } from "../../../disclosure/warning.ts";
import type { Note } from "../../role-notes.ts";

export const SEVERITIES = ["high", "medium", "low"] as const;
type Severity = (typeof SEVERITIES)[number];

export type FindingKind =
  | WarningKind
  | Note["kind"]
  | "public secret"
  | "public in doubt"
  | "public name"
  | "computed from masked"
  | "behind a view"
  | "singles out"
  | "gain"
  | "drift"
  | "no pin"
  | "no key"
  | "damaged log"
  | "unchained log"
  | "unchained lines"
  | "no log";

export interface Wording {
  readonly severity: Severity;
  readonly title: string;
  /** For a reader who need not know SQL. The details under it are for the policy's owner. */
  readonly action: string;
}

const worded =
  (severity: Severity) =>
  (title: string, action: string): Wording => ({ severity, title, action });
const [high, medium, low] = [worded("high"), worded("medium"), worded("low")];

/**
 * Worst first. High: protected data may be readable now, or what is shown was not approved. Medium: a risk that
 * someone must weigh. Low: worth knowing, and no sign of a leak.
 */
export const FINDING_KINDS: Readonly<Record<FindingKind, Wording>> = {
  "public secret": high(
    "Columns that look personal or secret are public",
    "Mask or hide them, or record why the assistant needs the real values.",
  ),
  "mask undone": high(
    "Masked data may be readable by another route",
    "Mask each route in the same way, or take it out of the policy.",
  ),
  "filter undone": high(
    "Data about filtered-out rows stays readable",
    "Give these a row filter too, so that they show only what belongs to visible rows.",
  ),
  subtraction: high(
    "One person's value can be worked out from a summary",
    "Remove one of the two overlapping figures, or give them to different roles.",
  ),
  "open form": high("Every new table and column becomes public", "List under `tables` in the policy what may be seen."),
  gain: high(
    "Callers may see more than under the older policy",
    "Approve each gain under “What changed”, or take it back.",
  ),
  drift: high(
    "What a role sees differs from what was approved",
    "Its calls are refused for now. Review the change with `diff`, then accept it with `check --pin`.",
  ),
  "singles out": medium(
    "Readable values single people out",
    "Mask or hide them, or treat the rows as personal data: whoever knows such a value can find that person's row.",
  ),
  "public in doubt": medium(
    "Public columns may hold personal data",
    "Ask what is stored in them. Hide them if it can be about a person.",
  ),
  "computed from masked": medium(
    "Computed columns read values that are masked",
    "Confirm that each formula gives no more than is meant.",
  ),
  "behind a view": medium(
    "Views or computed columns read columns that look personal or secret",
    "Confirm that each shows nothing of them. If not, mask the view's own columns, or change the formula.",
  ),
  scrub: medium(
    "Scrubbed text still shows names",
    "Hide the text, or accept that only e-mail addresses, links, IP addresses and long numbers are taken out.",
  ),
  "look-up": medium(
    "Callers can test whether a person is in the data",
    "Give a look-up only to roles that may know this, and keep its hourly limit low.",
  ),
  "filter in doubt": medium(
    "Row filters may leave too much readable",
    "Confirm that every readable row of these tables is meant for the role.",
  ),
  "untraced source": medium(
    "Some tables may repeat masked data",
    "Find out what is in them, since the server cannot trace it.",
  ),
  "idle rule": medium(
    "Some rules hide less than they seem to",
    "Correct each one, since what it was meant to hide may be readable.",
  ),
  "damaged log": medium(
    "The audit log has lines that cannot be read",
    "Calls may be missing from this page. Run `audit --verify`, and find the cause.",
  ),
  "unchained log": medium(
    "Edits to the audit log would go unnoticed",
    "Set `audit_key_file` in the policy. `audit --verify` can then check the lines written from that time on.",
  ),
  "excess rights": medium(
    "The database account has more rights than it needs",
    "Give the server a restricted account, as a second lock. `check` prints the SQL for one.",
  ),
  json_keys: low(
    "Parts of JSON columns are shown as stored",
    "Confirm that nothing personal is stored under the listed keys.",
  ),
  summary: low(
    "Summaries give real figures for groups of people",
    "Confirm that the smallest group is large enough. Figures from before and after a change can show one person's value.",
  ),
  "public name": low(
    "Public columns have sensitive words in their names",
    "Confirm that they are as harmless as they otherwise look.",
  ),
  "no pin": low(
    "What a role sees can change without approval",
    "After this review, run `check --pin`. A changed structure then stops calls until it is approved.",
  ),
  "unchained lines": low(
    "Some calls were logged without protection from edits",
    "Run `audit --verify`. It is expected only of calls from before `audit_key_file` was set.",
  ),
  "no log": low("No audit log was read", "If the server is in use, make this page again with `--audit FILE`."),
  "no key": low("The server cannot start without its key", "Supply the key where the server runs."),
  "shows less": low(
    "The assistant sees less than the policy suggests",
    "Check that this is meant. It shows nothing private, but answers may be incomplete.",
  ),
  upkeep: low("The set-up needs attention", "Pass the details on to whoever runs the server."),
};
