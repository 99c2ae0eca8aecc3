import type { Comparison, ShownChange } from "./comparison.ts";
import { type Content, html, type Markup } from "./html.ts";
import { code, codeList, firstThenFolded, prose, roleList } from "./parts.ts";

const MOST_ROWS = 15;
const MOST_NAMES = 8;

export function changesSection(comparison: Comparison | undefined): Markup {
  if (!comparison) {
    return html`<section id="changes"><h2>What changed</h2>
<p>No older policy was given, so nothing was compared. ${code("report --compare OLD")} does that.</p></section>`;
  }
  const { since, gains, losses, other, notCompared } = comparison;
  const isSame = gains.length + losses.length + other.length === 0;
  return html`<section id="changes"><h2>What changed since ${since}</h2>
${gains.length === 0 && html`<p>${isSame ? "No change was found." : "No gain was found."}</p>`}
${listOf("gains", "Gains: a caller may see more", gains)}
${listOf("losses", "Losses: a caller sees less", losses)}
${listOf("other", "Other changes", other)}
${notCompared.map((sentence) => html`<p class="aside">Not compared: ${prose(sentence)}</p>`)}</section>`;
}

function listOf(kind: string, title: string, changes: readonly ShownChange[]): Content {
  const table = (some: readonly ShownChange[]): Markup =>
    html`<table class="changes stacks ${kind}"><thead><tr><th>Role<th>Where<th>Change</thead>${some.map(rowOf)}</table>`;
  return changes.length > 0 && html`<h3>${title}</h3>${firstThenFolded(changes, MOST_ROWS, "more change", table)}`;
}

function rowOf({ roles, names, message, oldSql, newSql }: ShownChange): Markup {
  const sql = (label: string, text?: string): Content =>
    text && html`<div><small>${label}</small> ${code(text)}</div> `;
  // Without their values, two different filters can read the same.
  const alike = oldSql && oldSql === newSql && html`<small>They differ in what this page shows as ?.</small>`;
  return html`<tr><td>${roles.length > 0 ? roleList(roles) : "The server"}
<td>${firstThenFolded(names, MOST_NAMES, "more name", codeList)}
<td>${prose(message)} ${sql("was", oldSql)}${sql("now", newSql)}${alike}</tr>\n`;
}
