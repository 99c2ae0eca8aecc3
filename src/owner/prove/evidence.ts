import type { Twins } from "../../gateway/owner-access.ts";

/** What `prove` did and found. */
export interface Evidence {
  changed_values: number;
  removed_rows: number;
  /** Calls that both twins answered alike, or whose replies differ. */
  compared: number;
  /** Calls that got the same error from both twins. They read nothing, so they show nothing about the data. */
  failed: number;
  /** Calls that hit a limit, or whose answer changes from one call to the next. */
  inconclusive: number;
  /** Hidden things that are the same in both twins, each with the reason. */
  untouched: string[];
  /** Disclosed columns whose values could not be compared. */
  unread: string[];
  /** What was asked. The replies are left out: one holds real values. */
  differences: string[];
  /** How many of the calls were generated probes. */
  probes: number;
  /** Those that should have run, and got the same error from both twins. */
  failed_probes: string[];
  /** The columns and hidden rows that differ between the twins. */
  scrambled: string[];
  /** Tables of which only a sample was copied. This list and the next two are empty on SQLite. */
  cut_tables: string[];
  /** What could not be read, and was invented for both twins. */
  made_up: string[];
  /** What the twins lack, each with the reason. */
  not_rebuilt: string[];
}

/** Why a run may show nothing. It goes into the verdict's `meaning`. */
export interface Causes {
  /** Disclosed views and listed functions that read something hidden which the policy relies on, and what each gives. */
  readonly readersOfKept: Map<string, readonly string[]>;
  listsOnlyViews: boolean;
}

export function noEvidence(): Evidence {
  return {
    changed_values: 0,
    removed_rows: 0,
    compared: 0,
    failed: 0,
    inconclusive: 0,
    untouched: [],
    unread: [],
    differences: [],
    probes: 0,
    failed_probes: [],
    scrambled: [],
    cut_tables: [],
    made_up: [],
    not_rebuilt: [],
  };
}

export function addTwins(evidence: Evidence, twins: Twins): void {
  evidence.changed_values += twins.changedValues;
  evidence.removed_rows += twins.removedRows;
  evidence.untouched.push(...twins.untouched);
  evidence.unread.push(...(twins.unread ?? []));
  evidence.scrambled.push(...twins.scrambled);
  evidence.cut_tables.push(...(twins.cutTables ?? []));
  evidence.made_up.push(...(twins.madeUp ?? []));
  evidence.not_rebuilt.push(...(twins.notRebuilt ?? []));
}

interface Conclusion {
  readonly verdict: "pass" | "fail" | "inconclusive";
  readonly meaning: string;
}

/** What `prove --json` prints. */
export type Proof = Evidence & Conclusion & { readonly logged_queries: number };

/** A second round finds much of what the first did, so each list gives an item once. */
export function toProof(evidence: Evidence, causes: Causes, logged_queries: number): Proof {
  const once = Object.entries(evidence).map(([key, value]) => [
    key,
    Array.isArray(value) ? [...new Set(value)] : value,
  ]);
  return { ...(Object.fromEntries(once) as Evidence), logged_queries, ...conclusionOf(evidence, causes) };
}

/** A pass needs a test that could have failed: twins that differ, and a repeatable answer for every column. */
function conclusionOf(evidence: Evidence, { readersOfKept, listsOnlyViews }: Causes): Conclusion {
  const { differences, changed_values, removed_rows, unread, cut_tables, made_up, not_rebuilt } = evidence;
  if (differences.length > 0) {
    const advice =
      "Look for a view, a generated column or a listed function that reads something hidden. `check` warns of the first two.";
    return { verdict: "fail", meaning: `The assistant can learn something that the policy hides. ${advice}` };
  }
  const readers = [...readersOfKept.keys()];
  const ofKept =
    `Hidden data that a filter, a computed column or a join relies on cannot be scrambled, and is read by ${readers.join(", ")}. ` +
    "Read the definition of each, or run prove without the rule that relies on that data.";
  if (changed_values + removed_rows === 0) {
    const ofViews =
      "The policy lists only views, and what they read of unlisted tables is left as it is. " +
      "List those tables in a copy of the policy, with the masks and filters that the views must keep to, and prove that.";
    const usual = listsOnlyViews ? ofViews : "Run it on a database that holds data which this role must not see.";
    const advice = readers.length > 0 ? ofKept : usual;
    return { verdict: "inconclusive", meaning: `The twins are the same, so no leak could have shown. ${advice}` };
  }
  if (unread.length > 0) {
    const others = [
      ...(not_rebuilt.length > 0 ? ["They may need what was not rebuilt, which is listed with the cause."] : []),
      ...(cut_tables.length > 0 ? ["If the sample has no rows for them, raise --sample-rows."] : []),
      ...(made_up.length > 0
        ? ["If made-up values leave a view empty, connect as a role that can read its tables."]
        : []),
      "`query` shows an error, a limit, or a value that changes on every call.",
    ];
    const explained = new Set([...readersOfKept.values()].flat());
    const hasOthers = unread.some((column) => !explained.has(column));
    const advice = [...(readers.length > 0 ? [ofKept] : []), ...(hasOthers ? others : [])].join(" ");
    return { verdict: "inconclusive", meaning: `A leak through these columns would not have shown. ${advice}` };
  }
  return {
    verdict: "pass",
    meaning:
      "This is evidence that none of these queries reads what was scrambled. It is not evidence of anonymity: " +
      "what the policy does disclose may still identify a person.",
  };
}
