import { groupedBy } from "../../lists-by-key.ts";
import { counted } from "../counted.ts";
import { type Access, isReadable, LEVELS, untracedIn } from "./access.ts";
import { type Content, html, type Markup } from "./html.ts";
import { legendOf, levelWord } from "./legend.ts";
import { isMinor, type Matrix, type SensitiveColumn } from "./matrix.ts";
import { breakable, code, codeList, firstThenFolded, printedFold } from "./parts.ts";
import { nameOf } from "./role-review.ts";

/** One column, or those minor ones of a table that every role treats alike. */
type Row = readonly [SensitiveColumn, ...SensitiveColumn[]];

const MOST_ROWS = 20;
/** On a phone and on paper, a matrix of more roles than this has marks without their words. */
const FEW_ROLES = 3;
/** As many marks as fit side by side on a phone. Further roles get another table. */
const MOST_ROLES = 12;

export function matrixSection(matrices: readonly Matrix[]): Markup {
  const used = new Set(
    matrices.flatMap((matrix) => readable(matrix).flatMap(({ cells }) => cells.map(({ level }) => level))),
  );
  return html`<section id="matrix"><h2>Who sees which sensitive column</h2>
<p class="aside">Every column that looks sensitive, or that some role gets masked, hidden or summarised. The most exposed come first.</p>
${legendOf(LEVELS.filter((level) => used.has(level)))}
${matrices.map(ofDatabase)}</section>`;
}

const readable = ({ rows }: Matrix): SensitiveColumn[] => rows.filter(({ cells }) => cells.some(isReadable));

function ofDatabase(matrix: Matrix): Markup {
  const { database, roles, rows } = matrix;
  const starts = roles.flatMap((_, at) => (at % MOST_ROLES === 0 ? at : []));
  const shown = groupedBy(readable(matrix), (row) => [
    row.table,
    isMinor(row) ? [row.suspicion, row.cells] : row.column,
  ]);
  const tables = (some: readonly Row[]): Content => starts.map((start) => tableOf(matrix, some, start));
  const untraced = [...new Set(roles.flatMap(({ view }) => untracedIn(view)))];
  const reads = untraced.length > 0 ? "is known to read" : "reads";
  const none = rows.length > 0 ? `No role ${reads} any of them.` : "No such column was found.";
  return html`${database.name !== undefined && html`<h3>In ${code(database.name)}</h3>`}
${untraced.length > 0 && caveat(untraced, roles)}
${shown.length > 0 ? firstThenFolded(shown, MOST_ROWS, "more row", tables) : html`<p>${none}</p>`}
${unread(
  rows.filter(({ cells }) => !cells.some(isReadable)),
  reads,
)}`;
}

function caveat(untraced: readonly string[], roles: Matrix["roles"]): Markup {
  const names = roles.filter(({ view }) => untracedIn(view).length > 0).map(nameOf);
  return html`<p class="untraced"><b>This may understate what is read.</b> What is behind ${codeList(untraced)} cannot be traced. That way, ${codeList(names)} may get any column in full, whatever is said of it below.</p>`;
}

function tableOf({ roles }: Matrix, rows: readonly Row[], start: number): Markup {
  const part = <Item>(items: readonly Item[]): Item[] => items.slice(start, start + MOST_ROLES);
  const body = rows.map((row) => {
    const [{ table, suspicion, cells }] = row;
    const columns = row.map(({ column }) => column).join(", ");
    const name = row.length > 1 ? `${table}: ${columns}` : `${table}.${columns}`;
    return html`<tr><th scope="row"><code>${row.length > 1 ? name : breakable(name)}</code>${suspicion && html` <small>${suspicion.reason}</small>`}${part(cells).map(cellOf)}</tr>\n`;
  });
  const heads = part(roles).map((role) => html`<th scope="col"><span>${breakable(nameOf(role))}</span>`);
  return html`<table class="matrix${roles.length > FEW_ROLES && " many"}"><thead><tr><th scope="col">Column${heads}</thead>${body}</table>`;
}

function cellOf({ level, note }: Access): Markup {
  return html`<td class="${level.replace(" ", "-")}">${levelWord(level)}${note && html` <small>${breakable(note)}</small>`}`;
}

/** These would be rows that all say the same. */
function unread(rows: readonly SensitiveColumn[], reads: string): Content {
  const tables = groupedBy(rows, ({ table }) => table).map(
    (same) => html`<li><b>${code(same[0].table)}</b>: ${codeList(same.map(({ column }) => column))}</li>`,
  );
  const label = `${counted(rows.length, "sensitive column")} that no role ${reads}`;
  return rows.length > 0 && printedFold(label, html`<ul class="unread">${tables}</ul>`);
}
