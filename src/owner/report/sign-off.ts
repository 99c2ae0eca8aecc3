import { basename } from "node:path";
import type { RoleView } from "../../gateway/enforcer.ts";
import { hasDrifted, PIN_COVERS } from "../../gateway/pin.ts";
import { html, type Markup } from "./html.ts";
import { code } from "./parts.ts";
import type { Review } from "./review.ts";
import { nameOf } from "./role-review.ts";

const DECISIONS = ["Approved", "Approved once the findings are dealt with", "Not approved"];

function pinStateOf(view: RoleView): string {
  return hasDrifted(view) ? "differs from the pin" : view.pin ? "pinned" : "not pinned";
}

/** Names exactly what was reviewed, so that a signature cannot be taken for one on another policy. */
export function signOffSection({ policy, roles, comparison }: Review, made: string): Markup {
  const fingerprints = roles.map(
    (role) =>
      html`<tr><th>Fingerprint of ${nameOf(role)}<td>${code(role.view.disclosure.fingerprint)} <small>${pinStateOf(role.view)}</small></tr>`,
  );
  return html`<section id="sign-off"><h2>Sign-off</h2>
<table class="stacks"><tr><th>Page made<td>${made}</tr>
<tr><th>SHA-256 of ${basename(policy.file)}<td>${code(policy.hash)}</tr>${fingerprints}
${comparison && html`<tr><th>Compared with<td>${comparison.since}</tr>`}</table>
<p class="aside">A fingerprint stands for what a role sees, and a pin is the one that the owner approved. ${PIN_COVERS}</p>
<ul class="decisions">${DECISIONS.map((decision) => html`<li>${decision}</li>`)}</ul>
<ul class="signature"><li>Name</li><li>Date</li><li>Signature</li></ul></section>`;
}
