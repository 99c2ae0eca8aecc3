import { figure } from "../../counted.ts";
import { type Content, html, type Markup } from "../html.ts";
import { codeList, prose, roleList } from "../parts.ts";
import type { Review } from "../review.ts";
import { nameOf } from "../role-review.ts";
import { type Finding, findingsOf } from "./findings.ts";
import { SEVERITIES } from "./kinds.ts";
import { type Observation, observationsOf } from "./observations.ts";
import { uncheckedIn } from "./unchecked.ts";

const MOST_NAMES = 2;

export function findingsSection(review: Review): Markup {
  const findings = findingsOf(observationsOf(review));
  const everyone = review.roles.map(nameOf);
  const tally = SEVERITIES.flatMap((wanted) => {
    const { length } = findings.filter(({ severity }) => severity === wanted);
    return length > 0 ? `${length} ${wanted}` : [];
  });
  const list =
    findings.length > 0
      ? html`<ol class="findings">${findings.map((finding) => itemOf(finding, everyone))}</ol>`
      : html`<p>The checks behind this page found nothing. That does not show that the data is safe: see what they leave out.</p>`;
  return html`<section id="findings"><h2>Findings <small>${tally.join(", ")}</small></h2>
${list}
<div id="unchecked"><h3>What this page did not check</h3>
<ul>${uncheckedIn(review).map((sentence) => html`<li>${prose(sentence)}</li>`)}</ul></div></section>`;
}

function itemOf({ severity, title, action, roles, about, details }: Finding, everyone: readonly string[]): Markup {
  const more = about.length - MOST_NAMES;
  const names =
    about.length > 0 && html`${codeList(about.slice(0, MOST_NAMES))}${more > 0 && ` and ${figure(more)} more`} `;
  const inOrder = (some: readonly string[]): string[] => everyone.filter((name) => some.includes(name));
  const whose =
    roles.length === everyone.length ? html`<span class="role">every role</span>` : roleList(inOrder(roles));
  const line = html`<span class="names">${names || (details.length > 0 && "Details ")}</span>${everyone.length > 1 && whose}`;
  const detailOf = ({ about, remark, text, roles: own }: Observation): Markup => {
    const said: Content = text ? prose(text) : [codeList(about), about.length > 0 && remark && ": ", remark];
    return html`<li>${said} ${own.length < roles.length && roleList(inOrder(own))}</li>`;
  };
  const where =
    details.length > 0
      ? html`<details class="where printed"><summary>${line}</summary><ul>${details.map(detailOf)}</ul></details>`
      : html`<p class="where">${line}</p>`;
  return html`<li class="${severity}"><b class="severity">${severity}</b> <h3>${title}</h3>
<p class="action"><b>What to do:</b> ${prose(action)}</p>${where}</li>\n`;
}
