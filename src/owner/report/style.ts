export const STYLE = `
:root { color-scheme: light; --ink: #1c2530; --soft: #586474; --rule: #d9dee5; --wash: #f5f7f9;
  --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; print-color-adjust: exact; }
.public, .allowed { --tone: #1f6fc4; --tint: #e8f1fb; }
.masked { --tone: #a85f00; --tint: #fdf0d9; }
.summarised { --tone: #2c7a55; --tint: #e4f3eb; }
.hidden, .error { --tone: #7b8694; --tint: #eef0f3; }
.denied { --tone: #c5372c; }
body { max-width: 1200px; margin: 0 auto; padding: 28px 32px 48px; color: var(--ink);
  font: 14px/1.5 system-ui, "Segoe UI", "Liberation Sans", sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 24px 0 0; padding-top: 16px; border-top: 2px solid var(--ink); font-size: 19px; }
h3 { margin: 22px 0 4px; font-size: 15px; }
h2, h3 { break-after: avoid; }
p { margin: 4px 0; }
a { color: #1a5fa8; text-decoration: none; }
a:hover { text-decoration: underline; }
nav a { margin-right: 18px; }
code { font: 12px var(--mono); }
code, small, li, svg text { unicode-bidi: isolate; }
small, .aside, .legend, thead { color: var(--soft); }

.tiles, .legend { display: flex; flex-wrap: wrap; gap: 10px; margin: 12px 0; padding: 0; list-style: none; }
.tiles li { flex: 1 1 130px; padding: 8px 14px; border-left: 4px solid var(--tone, var(--ink)); background: var(--wash); }
.tiles b { margin-right: 4px; font-size: 22px; }
.legend { gap: 4px 22px; margin-bottom: 8px; }
.warnings, .notes { margin: 0; padding-left: 20px; }
.warnings ::marker { color: #c5372c; }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 5px 14px 5px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: baseline; }
tr, svg { break-inside: avoid; }
thead th { font-size: 12px; white-space: nowrap; }
tbody th { font-weight: normal; }
.number { text-align: right; }
.number, .time { white-space: nowrap; font-variant-numeric: tabular-nums; }
.exposure, .summaries { table-layout: fixed; }
.exposure thead th:first-child, .summaries thead th:first-child, .findings thead th:first-child { width: 17%; }
.exposure thead th:nth-child(2) { width: 38%; }
.findings td:nth-child(n + 3), .time { width: 1%; }
.refusals td:nth-child(2) { min-width: 70px; }
.refusals td:last-child { width: 32%; }
.chip { display: inline-block; margin: 1px 0; padding: 0 6px; border-radius: 4px; background: var(--tint); }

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

.charts { display: flex; flex-wrap: wrap; gap: 0 40px; }
.charts div + div { flex: 1 1 340px; }
.charts th, .charts td { padding-block: 1px; border: 0; }
.chart text { fill: var(--soft); font-size: 12px; }
.chart .end { text-anchor: end; }
.axis { stroke: var(--rule); }
footer { margin-top: 28px; }
@media print { nav { display: none; } body { padding: 0; } }
`;
