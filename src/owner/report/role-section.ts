import {
  type DisclosedColumn,
  type DisclosedTable,
  type RowFilter,
  type Summary,
  sourceOf,
} from "../../disclosure/disclosure.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { hasDrifted, PIN_COVERS } from "../../gateway/pin.ts";
import { BASE } from "../../policy/role.ts";
import { counted } from "../counted.ts";
import { notesOn } from "../role-notes.ts";
import { diagramOf } from "./diagram.ts";
import { ALL_EXPOSURES, EXPOSURES, exposureOf, treatmentOf } from "./exposure.ts";
import { html, type Markup } from "./html.ts";
import { code, commaSeparated, namesLine, tile } from "./parts.ts";
import { peopleSection } from "./people-section.ts";
import type { Scrubber } from "./scrubber.ts";
import type { PeopleTable } from "./singling-out.ts";
import { type AnchorOf, markOf } from "./table-box.ts";

export interface RoleReview {
  readonly view: RoleView;
  /** What to call its database, on a page that has several. */
  readonly database: string | undefined;
  readonly scrubber: Scrubber;
  readonly warnings: readonly string[];
  readonly people: readonly PeopleTable[];
  /** Tables that the role is not told of. */
  readonly invisible: readonly string[];
}

export const titleOf = ({ view: { role } }: RoleReview): string =>
  role.name === undefined ? "The default role" : `Role ${role.name}`;

export function roleSection(review: RoleReview, id: string): Markup {
  const { view, database, warnings, people, invisible } = review;
  const { disclosure, limits } = view;
  const all = disclosure.tables.items;
  const [tables, summaries] = [all.filter(({ summary }) => !summary), all.filter(({ summary }) => summary)];
  const summedUp = new Set(summaries.map((table) => sourceOf(table).name));
  const notes = notesOn(view, (sql) => review.scrubber.sql(sql));
  const restricted = disclosure.restricted.names;
  const numbers = new Map(all.map(({ name }, at) => [name, at]));
  const anchorOf: AnchorOf = (name) => `${id}-table-${numbers.get(name)}`;
  const exposures = tables.flatMap(({ columns }) => columns.map(exposureOf));
  const pin = hasDrifted(view) ? "differs from the pin, so calls are refused" : view.pin ? "pinned" : "not pinned";
  const legend = (summaries.length > 0 ? ALL_EXPOSURES : EXPOSURES).map(
    (exposure) =>
      html`<li><svg class="${exposure}" width="10" height="10">${markOf(exposure, 5, 5)}</svg> ${MEANINGS[exposure]}</li>`,
  );

  return html`<section id="${id}">
<h2>${titleOf(review)}</h2>
<p class="aside">${database !== undefined && html`Reads ${code(database)}. `}At most ${counted(limits.max_rows, "row")} in a reply.
  Fingerprint <code>${disclosure.fingerprint}</code>, ${pin}. ${PIN_COVERS}</p>
<nav><a href="#${id}-warnings">Warnings</a> <a href="#${id}-people">Columns that single people out</a>
  <a href="#${id}-exposure">Exposure</a></nav>
<ul class="tiles">
  ${tile(tables.length, `of ${counted(tables.length + restricted.length + invisible.length, "table")} visible`)}
  ${EXPOSURES.map((kind) => tile(exposures.filter((each) => each === kind).length, `${kind} column(s)`, kind))}
  ${summaries.length > 0 && tile(summaries.length, summaries.length === 1 ? "summary" : "summaries", "summarised")}
  ${tile(warnings.length, "warning(s)", warnings.length > 0 ? "denied" : "")}
</ul>
<ul class="legend">${legend}<li>→ a foreign key</li></ul>
<div class="diagram">${diagramOf(all, anchorOf)}</div>
${namesLine("Denied, and named to the assistant as off limits:", restricted)}
${namesLine(
  "Invisible to the assistant:",
  invisible.filter((name) => !summedUp.has(name)),
)}
${namesLine(
  "Read only through a summary:",
  [...restricted, ...invisible].filter((name) => summedUp.has(name)),
)}
<h3 id="${id}-warnings">Warnings</h3>
${warnings.length > 0 ? html`<ul class="warnings">${warnings.map((text) => html`<li>${text}</li>`)}</ul>` : html`<p>None.</p>`}
${notes.length > 0 && html`<h3>What these rules give away</h3><ul class="notes">${notes.map((text) => html`<li>${text}</li>`)}</ul>`}
<h3 id="${id}-people">Columns that single people out</h3>
${peopleSection(people, view)}
<h3 id="${id}-exposure">Exposure</h3>
<table class="exposure"><thead><tr><th>Table<th>Public<th>Masked<th>Hidden</thead>
${tables.map((table) => exposureRow(table, anchorOf, review))}</table>
${summaries.length > 0 && summariesTable(summaries, anchorOf, review)}
</section>`;
}

const MEANINGS = {
  public: "public: read as stored",
  masked: "masked: read in part, or as a stand-in",
  hidden: "hidden: nothing of the value is read",
  summarised: "summarised: real, for groups of people only",
} as const;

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
  const { scrubber } = review;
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
      html`<br><small>${at > 0 && " and "}${rowsKeptBy(filter, review.scrubber)}${origin(filter.role, review)}</small>`,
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
