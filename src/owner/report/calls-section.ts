import { groupedBy } from "../../lists-by-key.ts";
import { type Counts, type Group, shortTime, totalOf } from "../audit/summary.ts";
import { counted, figure } from "../counted.ts";
import type { Activity, ShownRefusal } from "./activity.ts";
import type { ColumnCalls, ColumnUse } from "./column-calls.ts";
import { html, type Markup } from "./html.ts";
import { levelWord } from "./legend.ts";
import { code, firstThenFolded, roleList, shorten, tile } from "./parts.ts";
import { roleName } from "./role-review.ts";
import type { Timeline } from "./timeline.ts";

const DECISIONS = [
  ["allowed", "allowed"],
  ["denied", "refused"],
  ["error", "failed"],
] as const;
const CHART = { width: 460, height: 160, left: 64, top: 10, bottom: 24, fewestBars: 12 };
const [MOST_TABLES, MOST_COLUMNS, MOST_REFUSALS] = [8, 10, 5];
const [TABLE_BAR_WIDTH, LONGEST_REQUEST] = [110, 400];

export function callsSection(activity: Activity | undefined): Markup {
  const body = activity?.summary.calls
    ? calls(activity)
    : html`<p>${activity ? "No call has been logged." : "No audit log was read."}</p>`;
  const damage = activity?.damage && html`<p class="aside">In the audit log, ${activity.damage}</p>`;
  return html`<section id="calls"><h2>Calls</h2>${body}${damage}</section>`;
}

function calls({ summary, timeline, columns, refusals }: Activity): Markup {
  const { first, last, rows, by } = summary;
  return html`<p class="aside">From ${shortTime(first ?? 0)} to ${shortTime(last ?? 0)} UTC.</p>
<ul class="tiles">${DECISIONS.map(([key, label]) => tile(summary[key], label, key))}${tile(rows, "row(s) returned")}</ul>
<h3>Sensitive columns that were queried</h3>
${columnsPart(columns)}
<div class="charts">
  <div><h3>Calls per ${timeline.period.name}</h3>${timeChart(timeline)}</div>
  ${by.table.length > 0 && html`<div><h3>Most asked for</h3>${tableChart(by.table.slice(0, MOST_TABLES))}</div>`}
</div>
${refusals.length > 0 && html`<h3>Latest refusals</h3>${firstThenFolded(refusals, MOST_REFUSALS, "more refusal", refusalTable)}`}`;
}

function columnsPart({ uses, unknown }: ColumnCalls): Markup {
  const total = (some: readonly ColumnUse[]): number => some.reduce((sum, { calls }) => sum + calls, 0);
  const busiestFirst = uses.sort((left, right) => right.calls - left.calls);
  const columns = groupedBy(busiestFirst, ({ column }) => column).sort((left, right) => total(right) - total(left));
  const whose = ({ role, level, calls }: ColumnUse, _: number, all: readonly ColumnUse[]): Markup =>
    html`<span class="use">${roleList([roleName(role)])}${level && levelWord(level)}${all.length > 1 && html` <small>${counted(calls, "call")}</small>`}</span> `;
  const rowOf = (same: [ColumnUse, ...ColumnUse[]]): Markup =>
    html`<tr><th>${code(same[0].column)}<td class="number">${counted(total(same), "call")}<td>${same.map(whose)}
    <td class="time">${shortTime(Math.max(...same.map(({ last }) => last))).slice(0, 10)}</tr>`;
  const table = (some: Readonly<typeof columns>): Markup =>
    html`<table class="queried stacks"><thead><tr><th>Column<th class="number">Answered<th>By role, and what it sees today<th>Last</thead>${some.map(rowOf)}</table>`;
  return html`${columns.length > 0 ? firstThenFolded(columns, MOST_COLUMNS, "more column", table) : html`<p>The log names none.</p>`}
${unknown > 0 && html`<p class="aside">Not counted: ${counted(unknown, "answered call")} for which the log does not name the columns.</p>`}`;
}

/** The parts of a stacked bar, each with where it starts and how long it is. */
function stack(counts: Counts, scale: number, draw: (from: number, length: number) => Markup): Markup[] {
  let end = 0;
  return DECISIONS.filter(([key]) => counts[key] > 0).map(([key, label]) => {
    // A few refusals among thousands of calls must still show.
    const length = Math.max(2, Math.round(counts[key] * scale));
    end += length;
    return html`<g class="bar ${key}"><title>${figure(counts[key])} ${label}</title>${draw(end - length, length)}</g>`;
  });
}

function timeChart({ bars, period }: Timeline): Markup {
  const { width, height, left, top, bottom, fewestBars } = CHART;
  const [start, end] = [bars[0]?.start ?? 0, bars.at(-1)?.start ?? 0];
  const slots = Math.max((end - start) / period.milliseconds + 1, fewestBars);
  const slot = (width - left) / slots;
  const most = Math.max(...bars.map(totalOf));
  const base = height - bottom;
  const drawn = bars.map((bar) => {
    const x = (left + ((bar.start - start) / period.milliseconds + 0.1) * slot).toFixed(1);
    const part = (from: number, length: number): Markup =>
      html`<rect x="${x}" y="${base - from - length}" width="${(slot * 0.8).toFixed(1)}" height="${length}"/>`;
    return stack(bar, (base - top) / most, part);
  });
  const time = (instant: number): string => shortTime(instant).slice(0, 16);
  return html`<svg class="chart" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
  <path class="axis" d="M${left} ${top}H${width}M${left} ${base}H${width}"/>${drawn}
  <text class="end" x="${left - 6}" y="${top + 4}">${figure(most)}</text>
  <text class="end" x="${left - 6}" y="${base + 4}">0</text>
  <text x="${left}" y="${height - 6}">${time(start)}</text>
  <text class="end" x="${width}" y="${height - 6}">${time(start + slots * period.milliseconds)}</text></svg>`;
}

function tableChart(groups: readonly Group[]): Markup {
  const scale = TABLE_BAR_WIDTH / Math.max(...groups.map(totalOf));
  const part = (from: number, length: number): Markup => html`<rect x="${from}" width="${length}" height="10"/>`;
  const rows = groups.map(
    (group) => html`<tr><th><code>${group.name}</code><td class="number">${counted(totalOf(group), "call")}
    <td><svg width="${TABLE_BAR_WIDTH + 4}" height="10">${stack(group, scale, part)}</svg></tr>`,
  );
  return html`<table>${rows}</table>`;
}

function refusalTable(refusals: readonly ShownRefusal[]): Markup {
  const rows = refusals.map(
    ({
      timestamp,
      role,
      request,
      reason,
    }) => html`<tr><td class="time">${shortTime(timestamp)}<td>${role === undefined ? "–" : roleList([role])}
    <td><code>${shorten(request, LONGEST_REQUEST)}</code><td>${reason}</tr>`,
  );
  return html`<table class="refusals stacks"><thead><tr><th>UTC<th>Role<th>Request, with ? for values<th>Reason</thead>${rows}</table>`;
}
