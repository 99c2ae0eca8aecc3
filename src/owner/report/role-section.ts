import {
  type DisclosedColumn,
  type DisclosedTable,
  type RowFilter,
  type Summary,
  sourceOf,
} from "../../disclosure/disclosure.ts";
import { BASE } from "../../policy/role.ts";
import { counted, figure } from "../counted.ts";
import { diagramOf } from "./diagram.ts";
import { ALL_EXPOSURES, EXPOSURES, exposureOf, treatmentOf } from "./exposure.ts";
import { html, type Markup } from "./html.ts";
import { legendOf } from "./legend.ts";
import { code, commaSeparated, namesLine } from "./parts.ts";
import { peopleSection } from "./people-section.ts";
import { nameOf, type RoleReview } from "./role-review.ts";
import type { Scrubber } from "./scrubber.ts";
import type { AnchorOf } from "./table-box.ts";

/** Folded, on paper too: one role of a large schema can fill dozens of pages. */
export function rolesSection(roles: readonly RoleReview[]): Markup {
  return html`<section id="roles"><h2>Each role in full</h2>
<p class="aside">Every table and column, with diagrams. A part of this section is printed only if it is opened first.</p>
${roles.map((role, at) => roleSection(role, `role-${at}`))}</section>`;
}

function roleSection(review: RoleReview, id: string): Markup {
  const { view, database, people } = review;
  const { disclosure, limits } = view;
  const all = disclosure.tables.items;
  const [tables, summaries] = [all.filter(({ summary }) => !summary), all.filter(({ summary }) => summary)];
  const summedUp = new Set(summaries.map((table) => sourceOf(table).name));
  const restricted = disclosure.restricted.names;
  const named = new Set([...tables.map(({ name }) => name), ...restricted]);
  const invisible = database.schema.relations.flatMap(({ name }) => (named.has(name) ? [] : name));
  const numbers = new Map(all.map(({ name }, at) => [name, at]));
  const anchorOf: AnchorOf = (name) => `${id}-table-${numbers.get(name)}`;
  const exposures = tables.flatMap(({ columns }) => columns.map(exposureOf));
  const counts = [
    `${figure(tables.length)} of ${counted(tables.length + restricted.length + invisible.length, "table")} visible`,
    ...EXPOSURES.map((kind) => counted(exposures.filter((each) => each === kind).length, `${kind} column`)),
    ...(summaries.length > 0 ? [summaries.length === 1 ? "1 summary" : `${summaries.length} summaries`] : []),
  ];

  return html`<article id="${id}">
<div><h3>${nameOf(review)}</h3>
<p class="counts">${database.name !== undefined && html`Reads ${code(database.name)}. `}${counts.join(", ")}.
  At most ${counted(limits.max_rows, "row")} in a reply.</p></div>
<details><summary>Diagram</summary>${legendOf(summaries.length > 0 ? ALL_EXPOSURES : EXPOSURES)}
<div class="diagram">${diagramOf(all, anchorOf)}</div></details>
<details><summary>Tables, columns and row filters</summary>
${namesLine("Denied, and named to the assistant as off limits:", restricted)}
${namesLine(
  "Invisible to the assistant:",
  invisible.filter((name) => !summedUp.has(name)),
)}
${namesLine(
  "Read only through a summary:",
  [...restricted, ...invisible].filter((name) => summedUp.has(name)),
)}
<div class="wide"><table class="exposure"><thead><tr><th>Table<th>Public<th>Masked<th>Hidden</thead>
${tables.map((table) => exposureRow(table, anchorOf, review))}</table>
${summaries.length > 0 && summariesTable(summaries, anchorOf, review)}</div></details>
<details><summary>Columns that single people out</summary>${peopleSection(people, view)}</details>
</article>`;
}

function summariesTable(summaries: readonly DisclosedTable[], anchorOf: AnchorOf, review: RoleReview): Markup {
  const chip = (name: string, note?: string): Markup =>
    html`<span class="chip summarised">${code(name)}${note && html` <small>${note}</small>`}</span> `;
  const rows = summaries.map((table) => {
    const { input, by, measures, person, isRowPerson, minGroup } = table.summary as Summary;
    const figures = measures.map(({ name, aggregate, column }) =>
      chip(name, `${aggregate} of ${column?.name ?? "rows"}`),
    );
    const persons = isRowPerson ? "row" : commaSeparated(person.map(({ column }) => code(column.name)));
    return html`<tr>${headOf(table, anchorOf, review)}<td>${code(input.name)}<td>${by.map(({ column }) => chip(column.name))}<td>${figures}<td>${minGroup}, each ${persons} as one</tr>\n`;
  });
  return html`<table class="summaries"><thead><tr><th>Summary<th>Made from<th>Grouped by<th>Measures<th>Fewest people</thead>${rows}</table>`;
}

const origin = (role: string | undefined, { view }: RoleReview): string =>
  role === view.role.name ? "" : `, from ${role ?? BASE}`;

function exposureRow(table: DisclosedTable, anchorOf: AnchorOf, review: RoleReview): Markup {
  const { columns } = table;
  const { scrubber } = review.database;
  const chip = (column: DisclosedColumn): Markup => {
    const { computed, decidedBy, decidedIn, glob, summarisedIn } = column;
    const treatment = computed ? `= ${scrubber.sql(computed)}` : (treatmentOf(column) ?? RULE_NOTES[decidedBy]);
    const note = [treatment, summarisedIn && `feeds ${summarisedIn.join(", ")}`].filter(Boolean).join("; ");
    const rule = `${decidedBy}${glob === undefined ? "" : ` ${glob}`}${WRITTEN_RULES.includes(decidedBy) ? origin(decidedIn, review) : ""}`;
    return html`<span class="chip ${exposureOf(column)}" title="Decided by: ${rule}">${code(column.name)}${
      note && html` <small>${note}</small>`
    }</span> `;
  };
  const cells = EXPOSURES.map((kind) => html`<td>${columns.filter((each) => exposureOf(each) === kind).map(chip)}`);
  return html`<tr>${headOf(table, anchorOf, review)}${cells}</tr>\n`;
}

/** A table's name, and the rules for its rows. */
function headOf({ name, filters }: DisclosedTable, anchorOf: AnchorOf, review: RoleReview): Markup {
  // `rows: all` beside another filter widens nothing, so it is not worth a line.
  const narrowing = filters.filter(({ kind }) => kind !== "all");
  const rules = (narrowing.length > 0 ? narrowing : filters.slice(-1)).map(
    (filter, at) =>
      html`<br><small>${at > 0 && " and "}${rowsKeptBy(filter, review.database.scrubber)}${origin(filter.role, review)}</small>`,
  );
  return html`<th><a href="#${anchorOf(name)}">${code(name)}</a>${rules}`;
}

function rowsKeptBy(filter: RowFilter, scrubber: Scrubber): Markup {
  if (filter.kind === "all") return html`all rows`;
  if (filter.kind === "condition") return html`rows where ${code(scrubber.sql(filter.sql))}`;
  return html`rows whose ${code(filter.column)} leads to a visible row of ${code(filter.key.referencedTable)}`;
}

/** Those that a role writes, and so can hand down. The others are defaults. */
const WRITTEN_RULES: readonly DisclosedColumn["decidedBy"][] = [
  "public_columns",
  "allow_sensitive",
  "masks",
  "mask_by_name",
  "computed",
];

const RULE_NOTES: Partial<Record<DisclosedColumn["decidedBy"], string>> = {
  mask_by_name: "by name",
  allow_sensitive: "sensitive name, allowed",
  "sensitive name": "sensitive name",
};
