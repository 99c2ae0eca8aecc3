import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { figure } from "../counted.ts";
import { treatmentOf } from "./exposure.ts";
import { html, type Markup } from "./html.ts";
import { code, commaSeparated, namesLine } from "./parts.ts";
import { LEAST_SHARE, MOST_ROWS, MOST_TRAITS, type PeopleTable, type SingledOut } from "./singling-out.ts";
import { type Trait, traitName } from "./traits.ts";

export function peopleSection(people: readonly PeopleTable[], { disclosure }: RoleView): Markup {
  if (people.length === 0) return html`<p>No visible table was recognised as holding people, so none was counted.</p>`;
  const rows = people.flatMap(({ table, findings }) => findings.map((finding, at) => findingRow(table, finding, at)));
  const namesWhere = (holds: (each: PeopleTable) => boolean): string[] =>
    people.filter(holds).map(({ table }) => table.name);
  const clear = namesWhere(({ findings, isComplete, hadValues }) => isComplete && hadValues && findings.length === 0);
  const unfinished = namesWhere(({ isComplete }) => !isComplete);
  const empty = namesWhere(({ isComplete, hadValues }) => isComplete && !hadValues);
  const sampled = namesWhere(({ isSampled }) => isSampled);
  const wide = namesWhere(({ hasUntriedTraits }) => hasUntriedTraits);
  const examined = new Set(namesWhere(() => true));
  const others = disclosure.tables.items.flatMap(({ name, summary }) => (summary || examined.has(name) ? [] : name));
  return html`<p class="aside">Whoever knows such a value about a person can find that person's row, whatever else is
  masked. Counted after masking, in tables that seem to hold people.
  ${disclosure.variables.length > 0 && "Row filters with variables were not applied: among one caller's rows, a larger share may be alone."}</p>
${rows.length > 0 && html`<table class="singled-out"><thead><tr><th>Table<th>Alone in their<th colspan="2">Rows</thead>${rows}</table>`}
${namesLine(`Nothing that was tried sets ${LEAST_SHARE * 100}% of the rows apart in:`, clear)}
${namesLine("There was no row, or no readable value, to count, so nothing is known of:", empty)}
${namesLine(`Only the first ${MOST_TRAITS} columns were tried in:`, wide)}
${namesLine(`Only the first ${figure(MOST_ROWS)} rows were counted, which overstates the share, in:`, sampled)}
${namesLine("Counting failed or took too long, so some may be missing, in:", unfinished)}
${namesLine("Not recognised as holding people, and so not counted:", others)}`;
}

function findingRow(table: DisclosedTable, { traits, alone, rows }: SingledOut, at: number): Markup {
  const describe = ({ path, column }: Trait): Markup => {
    const name = traitName({ path, column });
    const through = path.map(({ keys }) => keys.map((key) => key.column).join(", ")).join(" → ");
    const notes = [treatmentOf(column), through && `through ${through}`].filter(Boolean).join(", ");
    return html`${code(name)}${notes && html` <small>${notes}</small>`}`;
  };
  return html`<tr><th>${at === 0 && code(table.name)}<td>${commaSeparated(traits.map(describe))}${
    traits.length > 1 && " together"
  }<td class="number">${figure(alone)} of ${figure(rows)}<td><svg class="share" width="160" height="10">
  <rect width="160" height="10"/><rect class="masked" width="${Math.ceil((160 * alone) / rows)}" height="10"/></svg></tr>\n`;
}
