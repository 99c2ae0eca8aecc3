import { type DisclosedColumn, type DisclosedTable, hidesRows } from "../../disclosure/disclosure.ts";
import type { ForeignKey } from "../../disclosure/source-schema.ts";
import { shorten } from "../../guard/row-collector.ts";
import { maskLabel } from "../../masks/mask.ts";
import type { Shorthand } from "../../sql/dialect.ts";
import { descriptionOf, labelsOf, type SchemaFormat, type TablePart } from "./schema-format.ts";

export interface CompactBody {
  readonly text: string;
}

/** The first line explains those marks that the others use. */
const LEGEND = {
  notNull: "! not null",
  reference: "->t(c) references t.c",
  sameName: "->t references t's column of the same name",
  partition: "PARTITION: a condition on it reads less",
  mask: "[m] masked by m",
  pointer: "see s.c: a summary of its real values",
  labels: "{…} enum values",
  escape: "in quotes, \\\\ \\n \\u… are JSON escapes: write the character itself",
};
type Mark = keyof typeof LEGEND;

/** What would end a line or cannot be seen. */
const UNSEEN = String.raw`\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}`;
const TO_ESCAPE = new RegExp(String.raw`[\\${UNSEEN}]`, "gu");
const BLANKS = new RegExp(String.raw`[\s${UNSEEN}]+`, "gu");
/** Words and quoted names, with sizes and array brackets. Any other type goes in quotes, since SQLite takes any text. */
const PLAIN_TYPE = /^(?!.*\bPK\b)(?:[\w. ]|"[^"]*"|\([\w, ]*\)|\[\])*$/s;
const PLAIN_MASK = /^\w+(?:\([\p{L}\p{N}_.,+ -]*\))?$/u;

/** A line for each table, in which every name is written as a query must write it. */
export function compactFormat(shorthand: Shorthand): SchemaFormat<CompactBody> {
  return {
    widthOf: (table) => table.columns.length + compositeKeysOf(table).length,
    details(parts, longestText) {
      const writer = new LineWriter(shorthand, longestText);
      return writer.withLegend(parts.map((part) => writer.table(part)));
    },
    index(tables) {
      const writer = new LineWriter(shorthand, 0);
      return writer.withLegend(tables.map(({ name, summary }) => writer.tableName(name) + (summary ? " summary" : "")));
    },
  };
}

function compositeKeysOf({ foreignKeys }: DisclosedTable): ForeignKey[] {
  return foreignKeys.filter(({ pairs }) => pairs.length > 1);
}

function oneLine(text: string): string {
  return text.replace(BLANKS, " ").trim();
}

class LineWriter {
  readonly #shorthand: Shorthand;
  readonly #longestText: number;
  readonly #used = new Set<string>();

  constructor(shorthand: Shorthand, longestText: number) {
    this.#shorthand = shorthand;
    this.#longestText = longestText;
  }

  withLegend(lines: readonly string[]): CompactBody {
    const legend = Object.entries(LEGEND).flatMap(([mark, meaning]) => (this.#used.has(mark) ? meaning : []));
    return { text: [...(legend.length > 0 ? [`-- ${legend.join("; ")}`] : []), ...lines].join("\n") };
  }

  table({ table, start, end }: TablePart): string {
    const all = [...table.columns, ...compositeKeysOf(table)];
    const entries = all
      .slice(start, end)
      .map((entry) => ("pairs" in entry ? this.#compositeKey(entry) : this.#column(entry, table)));
    const listed = [...(start > 0 ? ["…"] : []), ...entries, ...(end < all.length ? ["…"] : [])];
    const description = oneLine(descriptionOf(table, this.#longestText));
    return [
      `${this.tableName(table.name)}(${listed.join(", ")})`,
      table.summary && "summary",
      hidesRows(table) && "rows filtered",
      description && `-- ${description}`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  tableName(name: string): string {
    return this.#escaped(this.#shorthand.table(name));
  }

  #column(column: DisclosedColumn, { foreignKeys }: DisclosedTable): string {
    const { name, nullable, primaryKeyPosition, mask, summarisedIn, description } = column;
    const type = this.#plainOrQuoted(this.#shorthand.type(column.type), PLAIN_TYPE);
    // A mask may give NULL whatever the column holds.
    const isMarkedNotNull = !nullable && !mask && primaryKeyPosition === 0;
    const references = foreignKeys.filter(({ pairs }) => pairs.length === 1 && pairs[0]?.column === name);
    const remark = description && oneLine(shorten(description, this.#longestText)).replaceAll("*/", "* /");
    return [
      this.#name(name),
      type + (isMarkedNotNull ? this.#marked("notNull", "!") : ""),
      primaryKeyPosition > 0 && "PK",
      column.isPartitionKey && !mask && this.#marked("partition", "PARTITION"),
      ...new Set(references.map((key) => this.#target(key))),
      mask && this.#marked("mask", `[${this.#plainOrQuoted(maskLabel(mask), PLAIN_MASK)}]`),
      ...(summarisedIn ?? []).map((pointer) => this.#pointer(pointer)),
      this.#labels(column),
      remark && `/* ${remark} */`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  #compositeKey(key: ForeignKey): string {
    return `(${key.pairs.map(({ column }) => this.#name(column)).join(", ")}) ${this.#target(key)}`;
  }

  #target({ referencedTable, pairs }: ForeignKey): string {
    const arrow = `->${this.tableName(referencedTable)}`;
    if (pairs.length === 1 && pairs[0]?.column === pairs[0]?.referencedColumn) return this.#marked("sameName", arrow);
    const columns = pairs.map(({ referencedColumn }) => this.#name(referencedColumn));
    return this.#marked("reference", `${arrow}(${columns.join(", ")})`);
  }

  /** A summary's name has no dot. */
  #pointer(pointer: string): string {
    const dot = pointer.indexOf(".");
    return this.#marked(
      "pointer",
      `see ${this.tableName(pointer.slice(0, dot))}.${this.#name(pointer.slice(dot + 1))}`,
    );
  }

  #labels(column: DisclosedColumn): string | undefined {
    const labels = labelsOf(column, this.#longestText);
    if (!labels) return undefined;
    const listed = labels.values.map((label) => this.#quoted(label));
    return this.#marked("labels", `{${[...listed, ...(labels.cut ? [`… ${this.#escaped(labels.cut)}`] : [])]}}`);
  }

  #name(name: string): string {
    return this.#escaped(this.#shorthand.name(name));
  }

  #plainOrQuoted(text: string, plain: RegExp): string {
    return plain.test(text) ? this.#escaped(text) : this.#quoted(text);
  }

  #quoted(text: string): string {
    return this.#escaped(`'${text.replaceAll("'", "''")}'`);
  }

  #escaped(text: string): string {
    return text.replace(TO_ESCAPE, (character) => {
      const code = `u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
      return this.#marked("escape", `\\${{ "\\": "\\", "\n": "n" }[character] ?? code}`);
    });
  }

  #marked(mark: Mark, text: string): string {
    this.#used.add(mark);
    return text;
  }
}
