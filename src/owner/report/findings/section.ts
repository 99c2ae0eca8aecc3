import { counted, figure } from "../../counted.ts";
import { type Content, html, type Markup } from "../html.ts";
import { codeList, prose, roleList } from "../parts.ts";
import type { Review } from "../review.ts";
import { nameOf } from "../role-review.ts";
import { type Finding, findingsOf } from "./findings.ts";
import { SEVERITIES } from "./kinds.ts";
import { type Observation, observationsOf } from "./observations.ts";
import { uncheckedIn } from "./unchecked.ts";

const [MOST_NAMES, MOST_ROLES] = [2, 3];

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

function itemOf(finding: Finding, everyone: readonly string[]): Markup {
  const { severity, title, action } = finding;
  return html`<li class="${severity}"><b class="severity">${severity}</b> <h3>${title}</h3>
<p class="action"><b>What to do:</b> ${prose(action)}</p>${whereOf(finding, everyone)}</li>\n`;
}

/** One line, however many places and roles there are. It unfolds to all of them. */
function whereOf({ roles, about, details }: Finding, everyone: readonly string[]): Markup {
  const listed = (some: readonly string[]): Content => roleList(everyone.filter((name) => some.includes(name)));
  const isEveryone = roles.length === everyone.length;
  const areCounted = !isEveryone && roles.length > MOST_ROLES;
  const inShort = isEveryone ? "every role" : areCounted && counted(roles.length, "role");
  const whose = everyone.length > 1 && (inShort ? roleList([inShort]) : listed(roles));
  if (details.length === 0 && !areCounted) return html`<p class="where">${whose}</p>`;

  const more = about.length - MOST_NAMES;
  const names =
    about.length > 0 ? [codeList(about.slice(0, MOST_NAMES)), more > 0 && ` and ${figure(more)} more`] : "Details";
  const detailOf = ({ about, remark, text, roles: own }: Observation): Markup => {
    const said: Content = text ? prose(text) : [codeList(about), about.length > 0 && remark && ": ", remark];
    return html`<li>${said} ${own.length < roles.length && listed(own)}</li>`;
  };
  return html`<details class="where printed"><summary><span class="names">${names}</span> ${whose}</summary>
<ul>${areCounted && html`<li>${listed(roles)}</li>`}${details.map(detailOf)}</ul></details>`;
}
