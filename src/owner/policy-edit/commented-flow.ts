import type { Change, Span, Splice } from "./change.ts";
import { packedLines } from "./layout.ts";
import { commaAfter, indentAt, lineEnd, lineStart } from "./lines.ts";

/** One line of items in `[ ]` or `{ }`, and what follows the last of them. */
interface Line extends Span {
  readonly items: readonly (Span & { readonly position: number })[];
  readonly comma: string;
  /** The closing bracket, with any space before it. */
  readonly closer: string;
  /** With the space before it. */
  readonly comment: string;
}

const AFTER_ITEMS = /^([ \t]*,)?([ \t]*[\]}])?([ \t]+#.*|[ \t]*)$/s;

/**
 * The edits to a flow collection whose lines end in comments, such as a draft's, so that each comment stays with the
 * items that it is about. Undefined if it has no such comment, or is not laid out in lines.
 */
export function commentedFlowSplices(
  text: string,
  opener: number,
  spans: readonly Span[],
  change: Change,
): Splice[] | undefined {
  const lines = linesOf(text, opener, spans);
  const holdsOnlyComments = spans.length === 0 && /^\s*#/.test(text.slice(opener + 1));
  if (!lines || !(holdsOnlyComments || lines.some(({ comment }) => comment.includes("#")))) return undefined;
  return lines.map((line, at) => {
    const isExtended = at === lines.length - 1 && change.added.length > 0;
    const kept = keptText(text, line, change, isExtended);
    const insert = isExtended ? [kept, ...addedLines(text, opener, line, change)].join("\n") : kept;
    return { start: line.start, end: line.end, insert };
  });
}

function linesOf(text: string, opener: number, spans: readonly Span[]): Line[] | undefined {
  const byStart = new Map<number, Line["items"]>();
  for (const [position, span] of spans.entries()) {
    const start = lineStart(text, span.start);
    if (start !== lineStart(text, span.end)) return undefined;
    byStart.set(start, [...(byStart.get(start) ?? []), { ...span, position }]);
  }
  const lines: Line[] = [];
  for (const items of spans.length > 0 ? byStart.values() : [[]]) {
    const [start, itemsEnd] = [items[0]?.start ?? opener + 1, items.at(-1)?.end ?? opener + 1];
    const end = lineEnd(text, itemsEnd);
    const [whole, comma = "", closer = "", comment = ""] = AFTER_ITEMS.exec(text.slice(itemsEnd, end)) ?? [];
    if (whole === undefined || !isBare(text, start, items)) return undefined;
    if (!comma && !closer && commaAfter(text, itemsEnd) !== undefined) return undefined;
    lines.push({ start, end, items, comma, closer, comment });
  }
  return lines;
}

/** False if an anchor or a tag stands among the items: it would be lost, or pass to another. */
function isBare(text: string, start: number, items: Line["items"]): boolean {
  const gaps = items.slice(1).map((item, at) => text.slice(items[at]?.end, item.start));
  return /(^|[[{])\s*$/.test(text.slice(lineStart(text, start), start)) && gaps.every((gap) => gap.trim() === ",");
}

/** A line that loses all its items stays as a comment, as in block style. An extended one passes its bracket on. */
function keptText(text: string, line: Line, { removed }: Change, isExtended: boolean): string {
  const kept = line.items.filter(({ position }) => !removed.has(position));
  const written = text.slice(line.start, line.items.at(-1)?.end ?? line.start);
  if (kept.length > 0) {
    const items =
      kept.length === line.items.length ? written : kept.map(({ start, end }) => text.slice(start, end)).join(", ");
    return items + (isExtended ? "," : line.comma + line.closer) + line.comment;
  }
  const closer = isExtended ? "" : line.closer.trim();
  const [first] = line.items;
  if (!first) return closer + line.comment;
  const gap = closer || !startsLine(text, line.start) ? "  " : "";
  return `${closer}${gap}# ${written}${line.comment}  (${removed.get(first.position)})`;
}

function addedLines(text: string, opener: number, last: Line, { added }: Change): string[] {
  const indent = startsLine(text, last.start) ? indentAt(text, last.start) : `${indentAt(text, opener)}  `;
  return packedLines(added, indent, last.closer || ",");
}

function startsLine(text: string, offset: number): boolean {
  return text.slice(lineStart(text, offset), offset).trim() === "";
}
