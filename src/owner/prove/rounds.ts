import type { Disclosure } from "../../disclosure/disclosure.ts";
import { isPseudonym } from "../../masks/mask.ts";
import { toMask } from "../../masks/syntax.ts";
import { mapValues, type Role, type SummaryRule, withMasksChanged } from "../../policy/role.ts";

/** One pair of twins. */
export interface Round {
  /** The twins differ in what this role hides, and what it discloses is probed. */
  readonly probed: Role;
  /** The role that the calls are made in. */
  readonly calling: Role;
  /** Set if the round tests nothing but this summary. */
  readonly summary?: string;
}

export function roundsFor(served: Role, disclosure: Disclosure): Round[] {
  // Queries that use masked columns are run, not refused: privacy must not depend on that refusal.
  const role: Role = { ...served, onMaskedUse: "warn", queries: {}, fingerprint: undefined };
  // A pseudonymised value cannot be scrambled, since its pseudonym would change. Yet a view, a generated column or
  // an index may leak it. So a second round redacts those columns.
  const redacting = withMasksChanged(role, (mask) => (isPseudonym(mask) ? toMask("redact") : mask));
  // For the same reason, summaries are empty while the values behind them are scrambled. Each then has a round alone.
  const ofTables = [role, ...(disclosure.usesPseudonyms ? [redacting] : [])].map((each) => ({
    probed: { ...each, summaries: {} },
    calling: { ...each, summaries: mapValues(each.summaries, emptied) },
  }));
  const droppedTables = disclosure.tables.items.flatMap(({ name, summary }) => (summary ? [] : name));
  const withoutTables: Role = {
    ...role,
    parent: role,
    tables: {},
    droppedTables,
    deniedTables: [],
    openForm: undefined,
    functions: [],
  };
  const ofSummaries = Object.entries(role.summaries).map(([summary, rule]) => {
    const alone = { ...withoutTables, summaries: { [summary]: rule } };
    return { probed: alone, calling: alone, summary };
  });
  return [...ofTables, ...ofSummaries];
}

function emptied(rule: SummaryRule): SummaryRule {
  const rows = { kind: "condition", sql: "1 = 0" } as const;
  return { ...rule, layers: rule.layers.map((layer) => ({ ...layer, value: { ...layer.value, rows } })) };
}
