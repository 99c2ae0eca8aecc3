import stringWidth from "string-width";
import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import { isKey, keyColumnsOf } from "../../disclosure/source-schema.ts";
import { type Exposure, exposureOf, treatmentOf } from "./exposure.ts";
import { html, type Markup } from "./html.ts";
import { shorten } from "./parts.ts";

/** Of the 12px monospaced font that the style sheet gives diagrams. */
const CHARACTER_WIDTH = 7.3;
const [HEAD_HEIGHT, ROW_HEIGHT, PADDING, MARK_WIDTH] = [26, 18, 8, 15];
const [LONGEST_NAME, LONGEST_NOTE, MOST_ROWS, FEWEST_PUBLIC] = [32, 22, 24, 8];

/** A table, or a panel of tables, drawn from its top left corner. */
export interface Box {
  readonly width: number;
  readonly height: number;
  readonly drawing: Markup;
}

/** The id of a table's box, from the table's name. */
export type AnchorOf = (table: string) => string;

export function boxOf(table: DisclosedTable, anchorOf: AnchorOf): Box {
  const shown = columnsToShow(table);
  const rows = shown.map((column) => {
    const target = keyColumnsOf(table).find((key) => key.column === column.name)?.referencedTable;
    const link = target && `→ ${shorten(target, LONGEST_NOTE)}`;
    const treatment = shorten(treatmentOf(column) ?? "", LONGEST_NOTE);
    const note = [treatment, column.summarisedIn && "in a summary", link ?? (column.primaryKeyPosition > 0 && "key")]
      .filter(Boolean)
      .join(" ");
    return { column, name: shorten(column.name, LONGEST_NAME), note, target };
  });
  const dropped = table.columns.length - shown.length;
  const rest = dropped > 0 ? `+ ${dropped} public` : "";
  const title = shorten(table.name, LONGEST_NAME);
  const tag = [
    (table.kind === "view" || table.kind === "summary") && table.kind,
    table.rows !== undefined && "filtered",
  ]
    .filter(Boolean)
    .join(" ");
  const lines = [`${title} ${tag}`, rest, ...rows.map(({ name, note }) => `${name} ${note}`)];
  const width = Math.ceil(Math.max(...lines.map((line) => stringWidth(line))) * CHARACTER_WIDTH) + 2 * PADDING + 18;
  const topOf = (row: number): number => HEAD_HEIGHT + row * ROW_HEIGHT;
  const height = topOf(rows.length + (rest ? 1 : 0)) + 3;

  const drawn = rows.map(({ column, name, note, target }, at) => {
    const [top, exposure] = [topOf(at), exposureOf(column)];
    const aside = note && html`<text class="note" x="${width - PADDING}" y="${top + 13}">${note}</text>`;
    return html`<g class="${exposure}"><title>${column.name}: ${exposure}</title>
      <rect y="${top}" width="${width}" height="${ROW_HEIGHT}"/>${markOf(exposure, PADDING + 4, top + 9)}
      <text x="${PADDING + MARK_WIDTH}" y="${top + 13}">${name}</text>
      ${target ? html`<a href="#${anchorOf(target)}">${aside}</a>` : aside}</g>`;
  });
  const drawing = html`<rect class="paper" width="${width}" height="${height}" rx="5"/>${drawn}
    <g class="head"><title>${table.name}</title>
      <path d="M0 ${HEAD_HEIGHT}V5q0-5 5-5H${width - 5}q5 0 5 5V${HEAD_HEIGHT}z"/>
      <text x="${PADDING}" y="17">${title}</text>
      ${tag && html`<text class="note" x="${width - PADDING}" y="17">${tag}</text>`}</g>
    ${rest && html`<text class="rest" x="${PADDING}" y="${topOf(rows.length) + 13}">${rest}</text>`}
    <rect class="frame" id="${anchorOf(table.name)}" width="${width}" height="${height}" rx="5"/>`;
  return { width, height, drawing };
}

/** A full, half or empty circle, or a diamond, so that they differ in print and without colour. */
function markOf(exposure: Exposure, x: number, y: number): Markup {
  if (exposure === "summarised") return html`<path class="diamond" d="M${x} ${y - 5}l5 5-5 5-5-5z"/>`;
  const half = exposure === "masked" && html`<path class="half" d="M${x} ${y - 4}a4 4 0 0 0 0 8z"/>`;
  return html`<circle cx="${x}" cy="${y}" r="4"/>${half}`;
}

/** A wide table gives up public columns only, and its keys last. */
function columnsToShow({ columns, foreignKeys }: DisclosedTable): DisclosedColumn[] {
  const ofPublic = columns.filter((column) => exposureOf(column) === "public");
  const room = Math.max(MOST_ROWS - (columns.length - ofPublic.length), FEWEST_PUBLIC);
  const rank = (column: DisclosedColumn): number => (isKey({ foreignKeys }, column) ? 0 : 1);
  const dropped = new Set(ofPublic.sort((left, right) => rank(left) - rank(right)).slice(room));
  return columns.filter((column) => !dropped.has(column));
}
