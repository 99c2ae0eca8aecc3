const SCREEN = `
:root { color-scheme: light; --ink: #1c2530; --soft: #586474; --rule: #d9dee5; --wash: #f5f7f9;
  --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; print-color-adjust: exact; }
.public, .allowed { --tone: #1f6fc4; --tint: #e8f1fb; }
.indirect { --tone: #7444b5; --tint: #f1ebfa; }
.masked, .medium { --tone: #965400; --tint: #fdf0d9; }
.summarised { --tone: #26704d; --tint: #e4f3eb; }
.hidden, .no-access, .error, .low { --tone: #66717f; --tint: #eef0f3; }
.denied, .high { --tone: #b92d22; --tint: #fdf1f0; }
body { max-width: 1200px; margin: 0 auto; padding: 22px 32px 48px; color: var(--ink);
  font: 14px/1.45 system-ui, "Segoe UI", "Liberation Sans", sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; line-height: 1.2; }
h2 { margin: 36px 0 8px; padding-bottom: 6px; border-bottom: 2px solid var(--ink); font-size: 18px; }
h2 small { margin-left: 8px; font-size: 14px; font-weight: normal; }
h3 { margin: 20px 0 4px; font-size: 14px; }
p { margin: 4px 0; }
a, summary { color: #1a5fa8; text-decoration: none; }
a:hover, summary:hover { text-decoration: underline; }
summary { width: fit-content; padding: 6px 0; cursor: pointer; }
nav { display: flex; flex-wrap: wrap; gap: 0 20px; }
code { font: 12px var(--mono); }
code, small, li, .role, svg text { unicode-bidi: isolate; }
small, .aside, .legend, thead { color: var(--soft); }
.role { padding: 0 7px; border: 1px solid var(--rule); border-radius: 9px; background: #fff; color: var(--ink); font-size: 12px; }
.findings, .tiles, .legend, .unread, .decisions, .signature { margin: 0; padding: 0; list-style: none; }

#findings h2 { margin: 16px 0 0; }
.findings > li { display: grid; grid-template-columns: 68px minmax(0, 1fr) minmax(0, 0.8fr); gap: 0 16px;
  grid-template-rows: auto 1fr; padding: 8px 10px; border-bottom: 1px solid var(--rule); }
.findings > .high { background: var(--tint); }
.findings h3, .findings p { margin: 0; }
.severity { grid-row: 1 / 3; align-self: start; border: 1px solid var(--tone); border-radius: 4px; background: var(--tint); color: var(--tone);
  font-size: 11px; line-height: 18px; text-align: center; text-transform: uppercase; }
.high .severity { background: var(--tone); color: #fff; }
.action { grid-area: 1 / 3 / 3; font-size: 13px; }
.action b { color: var(--soft); }
.where { grid-area: 2 / 2; font-size: 13px; }
.where summary { padding: 0; }
.where ul, #unchecked ul { margin: 4px 0; padding-left: 18px; }
#unchecked { margin-top: 16px; padding: 10px 14px; border: 1px solid var(--rule); border-radius: 6px; background: var(--wash); font-size: 13px; }
#unchecked h3 { margin: 0; }

.level { color: var(--tone); white-space: nowrap; }
.level::before { content: ""; display: inline-block; box-sizing: border-box; width: 11px; height: 11px; margin-right: 5px;
  border: 1.5px solid var(--tone); border-radius: 50%; vertical-align: -1px; forced-color-adjust: none; }
.level.public { font-weight: bold; }
.level.public::before { background: var(--tone); }
.level.masked::before { background: linear-gradient(90deg, var(--tone) 50%, #fff 50%); }
.level.indirect::before { border-radius: 0; background: var(--tone); clip-path: polygon(50% 0, 100% 100%, 0 100%); }
.level.summarised::before { border-radius: 0; background: var(--tone); clip-path: polygon(50% 0, 100% 50%, 50% 100%, 0 50%); }
.level.no-access::before { height: 0; border-width: 1px; border-radius: 0; vertical-align: 3px; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 22px; margin: 8px 0; font-size: 13px; }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 5px 14px 5px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: baseline; }
thead th { font-size: 12px; }
tbody th { font-weight: normal; }
.number { text-align: right; }
.number, .time { width: 1%; white-space: nowrap; font-variant-numeric: tabular-nums; }
.matrix, .changes, .exposure, .summaries { table-layout: fixed; }
.matrix + .matrix { margin-top: 16px; }
.matrix thead th { color: var(--ink); vertical-align: bottom; }
.matrix thead th:first-child { width: 40%; }
.matrix td, .matrix th + th { padding: 5px 8px; }
.matrix td { border-left: 2px solid #fff; font-size: 13px; }
.matrix td:not(.hidden, .no-access) { background: var(--tint); }
.many thead th:first-child { width: 19%; }
.many td, .many th + th { padding-inline: 4px 0; font-size: 11px; }
.many small { display: block; font-size: 11px; }
.many .level { white-space: normal; }
.many .level span { display: inline-block; }
.unread { columns: 340px; }
.unread li { padding: 0 0 2px 16px; text-indent: -16px; break-inside: avoid; }
.unread b code { font-weight: bold; }
.changes thead th:first-child { width: 17%; }
.changes thead th:nth-child(2) { width: 30%; }
.gains td:first-child { padding-left: 8px; border-left: 3px solid #b92d22; }
.queried tbody th { width: 30%; }
.use { display: inline-block; margin-right: 16px; }
.exposure thead th:first-child, .summaries thead th:first-child, .singled-out thead th:first-child { width: 17%; }
.exposure thead th:nth-child(2) { width: 38%; }
.singled-out td:last-child { width: 1%; }
.refusals td:nth-child(2) { min-width: 100px; }
.refusals td:last-child { width: 32%; }
.chip { display: inline-block; margin: 1px 0; padding: 0 6px; border-radius: 4px; background: var(--tint); }

article { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 20px; padding: 8px 0 2px; border-bottom: 1px solid var(--rule); }
article h3 { margin: 0; }
article > div { width: 100%; }
.counts { margin: 0; color: var(--soft); }
article details[open] { width: 100%; }
.wide { overflow-x: auto; }

.diagram { display: flex; flex-wrap: wrap; align-items: flex-start; justify-content: center; gap: 28px 22px;
  margin-bottom: 8px; padding: 16px; border-radius: 6px; background: var(--wash); font: 12px var(--mono); }
.diagram svg, .chart { max-width: 100%; height: auto; overflow: visible; }
.diagram text { fill: var(--ink); white-space: pre; }
.paper, .diagram .public rect { fill: #fff; }
.diagram .masked rect, .diagram .summarised rect, .diagram .hidden rect { fill: var(--tint); }
.diagram .hidden text, .diagram .rest { fill: var(--soft); font-style: italic; }
.diagram .note { fill: var(--soft); font-size: 11px; text-anchor: end; }
.diagram .masked .note { fill: #8a4e00; }
.head path { fill: #2b3a4d; }
.diagram .head text { fill: #fff; font-weight: bold; }
.diagram .head .note { fill: #c9d4e2; font-weight: normal; }
.frame { fill: none; stroke: #9aa5b3; scroll-margin: 120px; }
.frame:target { stroke: #c5372c; stroke-width: 4; }
.link { fill: none; stroke: #6b7888; stroke-width: 1.2; marker-end: url(#arrow); }
#arrow { fill: #6b7888; }
.definitions { position: absolute; }
circle { fill: #fff; stroke: var(--tone); stroke-width: 1.3; }
.public circle, .half, .diamond, .bar, .share .masked { fill: var(--tone); }
.share { fill: #eef0f3; }

.tiles { display: flex; flex-wrap: wrap; gap: 10px; margin: 10px 0; }
.tiles li { flex: 1 1 130px; padding: 6px 14px; border-left: 4px solid var(--tone, var(--ink)); background: var(--wash); }
.tiles b { margin-right: 4px; font-size: 20px; }
.charts { display: flex; flex-wrap: wrap; gap: 0 40px; }
.charts > div { flex: 1 1 300px; min-width: 0; }
.charts th, .charts td { padding-block: 1px; border: 0; }
.charts td:last-child { width: 1%; padding-right: 0; }
.chart text { fill: var(--soft); font-size: 12px; }
.chart .end { text-anchor: end; }
.axis { stroke: var(--rule); }

#sign-off th { width: 24%; }
.decisions, .signature { display: flex; flex-wrap: wrap; gap: 8px 28px; margin-top: 18px; }
.decisions li::before { content: ""; display: inline-block; width: 12px; height: 12px; margin-right: 8px; border: 1px solid; vertical-align: -2px; }
.signature li { flex: 1 1 160px; margin-top: 36px; border-top: 1px solid var(--ink); color: var(--soft); font-size: 12px; }
footer { margin-top: 28px; font-size: 12px; }
`;

/** A phone, or paper. The words of a wide matrix give way to its marks, and stay for a screen reader. */
const NARROW = `
@media print, (max-width: 1100px) {
  .many thead th:first-child { width: 45%; }
  .many thead span { display: inline-block; max-height: 160px; writing-mode: vertical-rl; rotate: 180deg; line-height: 1; text-align: left; }
  .many td, .many th + th { padding-inline: 0; text-align: center; }
  .many td { position: relative; }
  .many .level::before { margin: 0; }
  .many .level span, .many td small { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
}
@media print, (max-width: 760px) {
  .findings > li { display: block; }
  .severity { float: left; width: 62px; margin-right: 8px; }
}
@media screen and (max-width: 760px) {
  body { padding: 14px 14px 32px; }
  h1 { font-size: 18px; }
  header { font-size: 12px; }
  nav { justify-content: space-between; gap: 0 8px; }
  nav a { padding: 4px 0; }
  #findings h2 { margin-top: 6px; }
  .matrix, .matrix thead, .matrix tbody { display: block; }
  .matrix tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid var(--rule); }
  .matrix tr > * { flex: 1 1 0; min-width: 0; border-bottom: 0; }
  .matrix thead th { align-self: end; }
  .matrix thead th:first-child { display: none; }
  .matrix tbody th { flex-basis: 100%; padding: 7px 0 2px; }
  .matrix td { padding-block: 3px; }
  .matrix:not(.many) td, .matrix:not(.many) th + th { padding-inline: 4px 0; }
  .matrix td small { display: block; font-size: 11px; }
  .stacks thead { display: none; }
  .stacks tr { display: flex; flex-wrap: wrap; gap: 2px 10px; padding: 6px 0; border-bottom: 1px solid var(--rule); }
  .stacks tbody tr > :is(th, td), #sign-off th { width: auto; min-width: 0; padding: 0; border: 0; }
  .refusals td:nth-child(n + 3), .changes td:last-child, .queried td:nth-child(3) { flex-basis: 100%; order: 1; }
  .wide table { min-width: 720px; }
  .share { display: none; }
  .diagram { justify-content: flex-start; overflow-x: auto; }
  .diagram svg { flex: none; max-width: none; }
}
@media screen { .matrix thead { position: sticky; top: 0; z-index: 1; background: #fff; } }
`;

const PAPER = `
@media print {
  body { padding: 0; font-size: 12px; }
  code { font-size: 10.5px; }
  .action, .where, #unchecked, .legend, .matrix td { font-size: 11.5px; }
  nav, article details:not([open]) { display: none; }
  summary { color: var(--ink); list-style: none; }
  .printed::details-content { content-visibility: visible; }
  @supports selector(::details-content) { summary .names { display: none; } }
  .where summary { display: block; }
  .matrix:not(.many) thead th:first-child { width: 49%; }
  .matrix th, .matrix td { padding-block: 2px; }
  .unread { columns: 2; }
  .changes thead th:nth-child(2) { width: 48%; }
  h2 { margin-top: 24px; }
  h2, h3, h2 + .aside, summary, .action, .legend, thead { break-after: avoid; }
  tr, svg, .where li, .action, .legend, .charts, #unchecked, #sign-off, article:not(:has([open])) { break-inside: avoid; }
  article, .diagram { display: block; }
  .diagram { padding: 0; background: none; }
  .diagram svg { max-height: 220mm; margin: 8px; vertical-align: top; }
  .wide { overflow: visible; }
  footer { margin-top: 12px; break-before: avoid; }
}
`;

/** Each sheet names the policy and the time, so that it cannot be swapped for one of another report. Neither is a user's text. */
export function styleFor(policyHash: string, made: string): string {
  const footing = "font: 9px sans-serif; color: #586474;";
  return `${SCREEN}${NARROW}${PAPER}@page { margin: 14mm 14mm 16mm;
  @bottom-left { content: "Policy ${policyHash.slice(0, 12)}, ${made}"; ${footing} }
  @bottom-right { content: "Page " counter(page) " of " counter(pages); ${footing} } }
`;
}
