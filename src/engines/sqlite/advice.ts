import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import { obstacleToSearch } from "../../disclosure/searchable.ts";
import type { FullTextIndex, SourceSchema } from "../../disclosure/source-schema.ts";
import { type Warning, warning, withoutRepeats } from "../../disclosure/warning.ts";
import { sqliteDialect } from "./dialect.ts";
import { TABLE_FUNCTIONS } from "./guard/allowed-functions.ts";
import { foldCase } from "./tokens.ts";

/** What the owner should know of a SQLite file under these disclosures. It may name hidden things. */
export function adviceOn({ relations }: SourceSchema, disclosures: readonly Disclosure[]): Warning[] {
  const advice = relations.flatMap(({ name, fullText, lacksCollation }) => {
    if (TABLE_FUNCTIONS.includes(foldCase(name))) {
      return warning(
        "upkeep",
        name,
        `${name} is named like one of SQLite's functions. Queries that call it fail, which shows that the table exists. Rename it.`,
      );
    }
    return disclosures.flatMap(({ tables }) => {
      const table = tables.find(name);
      if (table && fullText) return onSearch(table, fullText, tables);
      if (!table || !lacksCollation) return [];
      return warning(
        "filter in doubt",
        name,
        `${name} needs the collation ${lacksCollation}, which only your application has. Here it compares and sorts text byte by byte, so its rows may differ: its own WHERE may let more rows through than in your application.`,
      );
    });
  });
  return withoutRepeats(advice);
}

function onSearch(table: DisclosedTable, index: FullTextIndex, tables: Disclosure["tables"]): Warning {
  const { content } = index;
  const obstacle = obstacleToSearch(table, index, tables, sqliteDialect);
  if (obstacle) {
    const off = `Full-text search of ${table.name} is off: ${obstacle}. See "Full-text search" in docs/sqlite.md.`;
    return typeof content === "string"
      ? warning("shows less", table.name, off)
      : warning(
          "untraced source",
          table.name,
          `${off} Its rows are still read from ${content.table}, whose rules do not carry over to it.`,
        );
  }
  return warning(
    "untraced source",
    table.name,
    typeof content === "string"
      ? `${table.name} can be searched, which shows its rowids. If they repeat a key that you mask, set \`sealed: true\` on it.`
      : `${table.name} can be searched. Unless its index follows each change to ${content.table}, a search finds words that were deleted there. An index that your application fills itself shows whatever was put in it.`,
  );
}
