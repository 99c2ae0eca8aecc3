import { createHash } from "node:crypto";
import { basename } from "node:path";
import { PRODUCT } from "../../product.ts";
import { shortTime } from "../audit/summary.ts";
import { callsSection } from "./calls-section.ts";
import { changesSection } from "./changes-section.ts";
import { findingsSection } from "./findings/section.ts";
import { html, Markup } from "./html.ts";
import { matrixSection } from "./matrix-section.ts";
import type { Review } from "./review.ts";
import { rolesSection } from "./role-section.ts";
import { signOffSection } from "./sign-off.ts";
import { styleFor } from "./style.ts";

/** The page may use its own style sheet and nothing else: no script, no request. */
function contentPolicy(style: string): string {
  const hash = createHash("sha256").update(style).digest("base64");
  return `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`;
}

export function pageOf(review: Review): string {
  const { policy, database, roles, matrices, comparison, activity } = review;
  const made = `${shortTime(Date.now()).slice(0, 16)} UTC`;
  const style = styleFor(policy.hash, made);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentPolicy(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Privacy review of ${database}</title>
<style>${new Markup(style)}</style>
</head>
<body>
<svg class="definitions" width="0" height="0"><marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4"
  markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z"/></marker></svg>
<header>
<h1>What an assistant can see of ${database}</h1>
<p class="aside">Under <code>${basename(policy.file)}</code>, as of ${made}. Names and counts only: no value from the database.</p>
<nav><a href="#findings">Findings</a> <a href="#matrix">Columns</a> <a href="#changes">Changes</a> <a href="#calls">Calls</a>
  <a href="#roles">Roles</a> <a href="#sign-off">Sign-off</a></nav>
</header>
<main>
${findingsSection(review)}
${matrixSection(matrices)}
${changesSection(comparison)}
${callsSection(activity)}
${rolesSection(roles)}
${signOffSection(review, made)}
</main>
<footer class="aside">Made by ${PRODUCT.name} ${PRODUCT.version}.</footer>
</body>
</html>
`.source;
}
