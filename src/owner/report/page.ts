import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { Policy } from "../../policy/policy.ts";
import { PRODUCT } from "../../product.ts";
import { shortTime } from "../audit/summary.ts";
import type { Activity } from "./activity.ts";
import { callsSection } from "./calls-section.ts";
import { html, Markup } from "./html.ts";
import { type RoleReview, roleSection, titleOf } from "./role-section.ts";
import { STYLE } from "./style.ts";

export interface Review {
  readonly policy: Policy;
  /** What to call the database, or all of them. Never a URL. */
  readonly database: string;
  readonly roles: readonly RoleReview[];
  readonly activity: Activity | undefined;
}

/** The page may use its own style sheet and nothing else: no script, no request. */
const CONTENT_POLICY =
  `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'; ` +
  "base-uri 'none'; form-action 'none'";

export function pageOf({ policy, database, roles, activity }: Review): string {
  const idOf = (at: number): string => `role-${at}`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Privacy review of ${database}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<svg class="definitions" width="0" height="0"><marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4"
  markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z"/></marker></svg>
<header>
<h1>What an assistant can see of ${database}</h1>
<p class="aside">Under <code>${basename(policy.file)}</code> (SHA-256 <code>${policy.hash.slice(0, 12)}</code>…),
  as of ${shortTime(Date.now())} UTC. This page holds names and counts, and no value from the database.</p>
<nav>${roles.map((role, at) => html`<a href="#${idOf(at)}">${titleOf(role)}</a> `)}<a href="#calls">Calls</a></nav>
</header>
<main>
${roles.map((role, at) => roleSection(role, idOf(at)))}
${callsSection(activity)}
</main>
<footer class="aside">Made by ${PRODUCT.name} ${PRODUCT.version}.</footer>
</body>
</html>
`.source;
}
