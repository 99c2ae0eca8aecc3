import type { ColumnFacts } from "./column-facts.ts";
import type { Subject } from "./table-subject.ts";
import { mentionsAName } from "./value-patterns.ts";
import { doubtful, hidden, recognised, shown, type Verdict } from "./verdict.ts";
import { KINDS } from "./vocabulary/kinds.ts";
import { POSTINGS, WRITINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

/** A slug is a title, spelled for a link. */
const HEADINGS = new Terms("title slug headline heading");
const SEARCHED = new Terms("term keyword phrase word");
const POSTS_HELD = new Terms("job position work");

/** Short text that is harmless when the owner wrote it, as a film's title is, and may say anything when a user did. */
export function judgeTypedText({ words, values }: ColumnFacts, subject: Subject): Verdict | undefined {
  const last = words.at(-1);
  if (SEARCHED.has(last) && subject.words.includes("search")) return doubtful(hidden("text that users type"));
  const heading = words.length === 2 && words[0] === "title" ? "title" : last;
  if (!HEADINGS.has(heading)) return undefined;
  const row = subject.words.at(-1);
  if (WRITINGS.has(row)) return recognised(KINDS.freeText, "table");
  if (POSTINGS.has(row) || POSTINGS.has(words.at(-2))) return doubtful(hidden("text that users type"));
  if (subject.leadsToPeople && !POSTS_HELD.has(words.at(-2))) {
    return doubtful(values.some(mentionsAName) ? hidden("text that names someone") : shown("text that users may type"));
  }
  return heading === "title" ? shown("title") : undefined;
}
