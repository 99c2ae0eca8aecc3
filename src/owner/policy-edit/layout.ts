import { commentLine, type Entry, flowText, inline, scalar } from "./entry.ts";

/** Only a single name with its comment may run past this. */
const LINE_WIDTH = 120;
const WIDEST_ALIGNED = 44;

/** A line before its comment is put beside it. */
interface Row {
  readonly text: string;
  readonly comment?: string;
}

/** In YAML's block style, with the comments of neighbours lined up. */
export function blockLines(entries: readonly Entry[], indent: string, step = "  "): string[] {
  const rows = entries.map(({ key, value, comment }) => {
    const lead = key === undefined ? "-" : `${scalar(key)}:`;
    return { text: indent + (value === undefined ? lead : `${lead} ${inline(value)}`), comment };
  });
  return aligned(rows).flatMap((head, at) => {
    const { items = [], isPacked } = entries[at] as Entry;
    if (isPacked) return packedEntry((rows[at] as Row).text, items, indent + step);
    return [head, ...blockLines(items, indent + step, step)];
  });
}

/** The inside of `[ ]` or `{ }`, in lines that each have their comment. The last ends in `closer`. */
export function packedLines(items: readonly Entry[], indent: string, closer: string): string[] {
  const lines: Entry[][] = [];
  for (const item of items) {
    const line = lines.at(-1);
    const isAlike = line?.[0] !== undefined && groupOf(line[0]) === groupOf(item);
    if (isAlike && fits(rowOf([...line, item], indent, closer))) line.push(item);
    else lines.push([item]);
  }
  return aligned(lines.map((line, at) => rowOf(line, indent, at === lines.length - 1 ? closer : ",")));
}

function packedEntry(head: string, items: readonly Entry[], indent: string): string[] {
  const isList = items[0]?.key === undefined;
  const [opener, closer] = isList ? ["[", "]"] : ["{ ", " }"];
  const whole = rowOf(items, `${head} ${opener}`, closer);
  if (new Set(items.map(groupOf)).size === 1 && fits(whole)) return aligned([whole]);
  return [`${head} ${opener.trim()}`, ...packedLines(items, indent, closer)];
}

const groupOf = ({ group, comment }: Entry): string | undefined => group ?? comment;

function rowOf(items: readonly Entry[], before: string, after: string): Row {
  const comments = new Set(items.flatMap(({ comment }) => comment ?? []));
  const text = before + items.map((item) => flowText(item, false)).join(", ") + after;
  return { text, comment: [...comments].join("; ") };
}

const written = ({ text, comment }: Row, width: number): string =>
  comment ? `${text.padEnd(width)}  ${commentLine(comment)}` : text;

const fits = (row: Row, width = 0): boolean => written(row, width).length <= LINE_WIDTH;

function aligned(rows: readonly Row[]): string[] {
  const width = rows.reduce((most, { text }) => (text.length > WIDEST_ALIGNED ? most : Math.max(most, text.length)), 0);
  return rows.map((row) => written(row, fits(row, width) ? width : 0));
}
