import type { DisclosedColumn, DisclosedTable, Summary } from "../disclosure/disclosure.ts";
import { lookupsOf } from "../disclosure/lookups.ts";
import type { RoleView } from "../gateway/enforcer.ts";
import { counted } from "./counted.ts";

export interface Note {
  readonly kind: "summary" | "look-up" | "scrub" | "json_keys";
  /** Summaries, or columns as `table.column`. */
  readonly about: readonly string[];
  readonly text: string;
}

/**
 * What a role's summaries, look-ups and partly shown texts give away, for `check` and `report`. These are no warnings:
 * each holds whenever the rule is used as it is meant to be. `shownSql` may take the values out of the owner's SQL.
 */
export function notesOf(view: RoleView, shownSql: (sql: string) => string): Note[] {
  const tables = view.disclosure.tables.items;
  return [
    ...tables.flatMap(({ name, summary }) => (summary ? summaryNote(name, summary, shownSql) : [])),
    ...lookupNotes(view),
    ...scrubNotes(tables),
    ...tables.flatMap(jsonNotes),
  ];
}

function summaryNote(name: string, summary: Summary, shownSql: (sql: string) => string): Note {
  const { input, by, measures, person, isRowPerson, minGroup } = summary;
  const spelled = ({ name, computed }: DisclosedColumn): string =>
    computed === undefined ? name : `${name} (${shownSql(computed).trim().replace(/\s+/g, " ")})`;
  const groups = by.map(({ column }) => spelled(column)).join(", ");
  const figures = measures.map(
    ({ name, aggregate, column }) => `${name} (${aggregate} of ${column ? spelled(column) : "rows"})`,
  );
  const persons = person.map(({ column }) => spelled(column)).join(", ");
  const text = [
    `${name} is a summary of the real values in ${input.name}, ${groups ? `grouped by ${groups}` : "as one group"}.`,
    `It gives ${["the number of people", ...figures].join(", ")}.`,
    isRowPerson
      ? `Each row of ${input.name} counts as a person: if someone can have several, set \`person\`.`
      : `Each value of ${persons} counts as a person.`,
    `A group or a measure needs at least ${minGroup} people.`,
  ].join(" ");
  return { kind: "summary", about: [name], text };
}

function lookupNotes({ role, disclosure, dialect, limits }: RoleView): Note[] {
  const lookups = lookupsOf(role, disclosure, dialect);
  return [...new Set(lookups.map(({ name }) => name))].map((column) => {
    const queries = new Set(lookups.flatMap(({ name, query }) => (name === column ? query : [])));
    const text =
      `A caller can test guesses at ${column} through ${[...queries].join(", ")}, and learns the pseudonym of each match. ` +
      `Each subject may look up ${counted(limits.max_lookups_per_hour, "value")} an hour in all.`;
    return { kind: "look-up", about: [column], text };
  });
}

function scrubNotes(tables: readonly DisclosedTable[]): Note[] {
  const scrubbed = tables.flatMap(({ name: table, columns }) =>
    columns.flatMap(({ name, mask }) => (mask?.kind === "scrub" ? `${table}.${name}` : [])),
  );
  if (scrubbed.length === 0) return [];
  const text =
    `scrub takes only e-mail addresses, URLs, IP addresses and long numbers out of ${scrubbed.join(", ")}. ` +
    "Names stay, and so do street addresses and all else that people write.";
  return [{ kind: "scrub", about: scrubbed, text }];
}

function jsonNotes({ name: table, columns }: DisclosedTable): Note[] {
  return columns.flatMap(({ name, mask }) =>
    mask?.kind === "json_keys"
      ? {
          kind: "json_keys",
          about: [`${table}.${name}`],
          text: `${table}.${name} shows all that is stored under ${mask.setting.join(", ")}, unmasked.`,
        }
      : [],
  );
}
