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
}

interface Conclusion {
  readonly verdict: "pass" | "fail" | "inconclusive";
  readonly meaning: string;
}

/** What `prove --json` prints. */
export type Proof = Evidence & Conclusion & { readonly logged_queries: number };

/** A pass needs a test that could have failed: twins that differ, and a repeatable answer for every column. */
export function conclusionOf({ differences, changed_values, removed_rows, unread }: Evidence): Conclusion {
  if (differences.length > 0) {
    const advice = "Look for a view or a generated column that reads something hidden. `check` warns of them.";
    return { verdict: "fail", meaning: `The assistant can learn something that the policy hides. ${advice}` };
  }
  if (changed_values + removed_rows === 0) {
    const advice = "Run it on a database that holds data which this role must not see.";
    return { verdict: "inconclusive", meaning: `The twins are the same, so no leak could have shown. ${advice}` };
  }
  if (unread.length > 0) {
    const advice = "`query` shows why: an error, a limit, or a value that changes on every call.";
    return { verdict: "inconclusive", meaning: `A leak through these columns would not have shown. ${advice}` };
  }
  return {
    verdict: "pass",
    meaning:
      "This is evidence that no query reads what was scrambled. It is not evidence of anonymity: " +
      "what the policy does disclose may still identify a person.",
  };
}
