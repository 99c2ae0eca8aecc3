import { isCollection, isMap, isPair, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import type { Change, Span, Splice } from "./change.ts";
import { commentedFlowSplices } from "./commented-flow.ts";
import { flowText, plainValue, quoted } from "./entry.ts";
import { blockLines } from "./layout.ts";
import { commaAfter, indentAt, lineEnd, lineStart } from "./lines.ts";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

const at = (offset: number, insert: string): Splice => ({ start: offset, end: offset, insert });

/** The edits to `text` that change one map or list, in the style that it is written in. */
export function splicesFor(text: string, collection: Collection, change: Change, asJson: boolean): Splice[] {
  const spans = collection.items.map((item) => spanOf(text, item));
  if (!collection.flow) return blockSplices(text, collection, spans, change);
  const byLine = asJson || change.isInFlow ? undefined : commentedFlowSplices(text, collection.range[0], spans, change);
  return byLine ?? flowSplices(text, collection, spans, change, asJson);
}

function blockSplices(text: string, collection: Collection, spans: readonly Span[], change: Change): Splice[] {
  const { added, removed, keyEnd } = change;
  const indent = indentAt(text, collection.range[0]);
  const splices = [...removed].map(([position, note]) => {
    const span = spans[position] as Span;
    // A list item may stand on the line below its dash.
    const first = isMap(collection) ? span.start : text.lastIndexOf("-", span.start - 1);
    const [start, end] = [lineStart(text, first), lineEnd(text, span.end)];
    const lines = text.slice(start, end).split(/\r\n?|\n/);
    const commented = lines.map((line) => (line.startsWith(indent) ? `${indent}# ${line.slice(indent.length)}` : line));
    return { start, end, insert: [`${commented[0]}  (${note})`, ...commented.slice(1)].join("\n") };
  });
  if (added.length > 0) {
    const step = /^ +(?=[^\s#])/m.exec(text)?.[0];
    splices.push(at(lineEnd(text, (spans.at(-1) as Span).end), `\n${blockLines(added, indent, step).join("\n")}`));
  } else if (removed.size === spans.length) {
    const colonAndAnchor = /^[^:]*:(\s+&\S+)?/.exec(text.slice(keyEnd, collection.range[0]))?.[0] ?? "";
    splices.push(at(keyEnd + colonAndAnchor.length, isMap(collection) ? " {}" : " []"));
  }
  return splices;
}

function flowSplices(
  text: string,
  collection: Collection,
  spans: readonly Span[],
  change: Change,
  asJson: boolean,
): Splice[] {
  const { added, removed } = change;
  const lastKept = spans.findLastIndex((_, position) => !removed.has(position));
  const splices = spans.flatMap((span, position): Splice[] => {
    const comma = commaAfter(text, span.end);
    const dropsComma = comma !== undefined && (removed.has(position) || position === lastKept);
    const commaSplice = dropsComma ? [{ start: comma, end: comma + 1, insert: "" }] : [];
    if (!removed.has(position)) return commaSplice;
    // Remove the space on one side of the item too, but never a line end that closes a comment.
    const before = text.slice(spans[position - 1]?.end ?? collection.range[0], span.start);
    const space = before.includes("#") ? "" : (/\s*$/.exec(before)?.[0] ?? "");
    if (position === 0 && space === "" && comma === span.end) {
      return [{ start: span.start, end: comma + (text[comma + 1] === " " ? 2 : 1), insert: "" }];
    }
    return [{ start: span.start - space.length, end: span.end, insert: "" }, ...commaSplice];
  });
  if (added.length === 0) return splices;

  const last = spans.at(-1);
  const indent = last && indentAt(text, last.start);
  const isOnePerLine = last !== undefined && lineStart(text, last.start) + (indent?.length ?? 0) === last.start;
  const step = /^[ \t]+/m.exec(text)?.[0];
  const written = added.map((entry) => {
    if (!asJson || !isOnePerLine || !entry.items) return flowText(entry, asJson);
    return `${quoted(entry.key)}: ${quoted(plainValue(entry), step).replaceAll("\n", `\n${indent}`)}`;
  });
  const gap = isOnePerLine ? `\n${indent}` : " ";
  const anchor = spans[lastKept]?.end;
  const list = written.join(`,${gap}`);
  if (anchor !== undefined) return [...splices, at(anchor, `,${gap}${list}`)];
  return [...splices, at(collection.range[0] + 1, isOnePerLine ? gap + list : list)];
}

/** From an item's first character to its last. The range of a block collection runs on over comments that follow. */
function spanOf(text: string, item: Collection["items"][number]): Span {
  const [first, last] = (isPair(item) ? [item.key, item.value] : [item, item]) as [ParsedNode, ParsedNode];
  const inner = isCollection(last) && !last.flow ? (last.items.at(-1) as typeof item) : undefined;
  const start = first.range[0];
  return { start, end: inner ? spanOf(text, inner).end : start + text.slice(start, last.range[1]).trimEnd().length };
}
