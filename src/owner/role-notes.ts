import type { DisclosedColumn, DisclosedTable, Summary } from "../disclosure/disclosure.ts";
import { lookupsOf } from "../disclosure/lookups.ts";
import type { RoleView } from "../gateway/enforcer.ts";
import { counted } from "./counted.ts";

/**
 * What a role's summaries, look-ups and partly shown texts give away, for `check` and `report`. These are no warnings:
 * each holds whenever the rule is used as it is meant to be. `shownSql` may take the values out of the owner's SQL.
 */
export function notesOn(view: RoleView, shownSql: (sql: string) => string): string[] {
  const tables = view.disclosure.tables.items;
  return [
    ...tables.flatMap(({ name, summary }) => (summary ? summaryNote(name, summary, shownSql) : [])),
    ...lookupNotes(view),
    ...scrubNotes(tables),
    ...tables.flatMap(jsonNotes),
  ];
}

function summaryNote(name: string, summary: Summary, shownSql: (sql: string) => string): string {
  const { input, by, measures, person, isRowPerson, minGroup } = summary;
  const spelled = ({ name, computed }: DisclosedColumn): string =>
    computed === undefined ? name : `${name} (${shownSql(computed).trim().replace(/\s+/g, " ")})`;
  const groups = by.map(({ column }) => spelled(column)).join(", ");
  const figures = measures.map(
    ({ name, aggregate, column }) => `${name} (${aggregate} of ${column ? spelled(column) : "rows"})`,
  );
  const persons = person.map(({ column }) => spelled(column)).join(", ");
  return [
    `${name} is a summary of the real values in ${input.name}, ${groups ? `grouped by ${groups}` : "as one group"}.`,
    `It gives ${["the number of people", ...figures].join(", ")}.`,
    isRowPerson
      ? `Each row of ${input.name} counts as a person: if someone can have several, set \`person\`.`
      : `Each value of ${persons} counts as a person.`,
    `A group or a measure needs at least ${minGroup} people.`,
  ].join(" ");
}

function lookupNotes({ role, disclosure, dialect, limits }: RoleView): string[] {
  const lookups = lookupsOf(role, disclosure, dialect);
  return [...new Set(lookups.map(({ name }) => name))].map((column) => {
    const queries = new Set(lookups.flatMap(({ name, query }) => (name === column ? query : [])));
    return (
      `A caller can test guesses at ${column} through ${[...queries].join(", ")}, and learns the pseudonym of each match. ` +
      `Each subject may look up ${counted(limits.max_lookups_per_hour, "value")} an hour in all.`
    );
  });
}

function scrubNotes(tables: readonly DisclosedTable[]): string[] {
  const scrubbed = tables.flatMap(({ name: table, columns }) =>
    columns.flatMap(({ name, mask }) => (mask?.kind === "scrub" ? `${table}.${name}` : [])),
  );
  if (scrubbed.length === 0) return [];
  return [
    `scrub takes only e-mail addresses, URLs, IP addresses and long numbers out of ${scrubbed.join(", ")}. ` +
      "Names stay, and so do street addresses and all else that people write.",
  ];
}

function jsonNotes({ name: table, columns }: DisclosedTable): string[] {
  return columns.flatMap(({ name, mask }) =>
    mask?.kind === "json_keys"
      ? `${table}.${name} shows all that is stored under ${mask.setting.join(", ")}, unmasked.`
      : [],
  );
}
