import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { PRODUCT } from "../../../product.ts";
import { counted } from "../../counted.ts";
import { commentLine, type Entry, plainValue, quoted } from "../../policy-edit/entry.ts";
import { blockLines } from "../../policy-edit/layout.ts";
import type { TableVerdict } from "../judge/verdict.ts";
import { NOT_CHOSEN } from "../table-choice.ts";
import { tableEntry } from "./entries.ts";
import { chosenLine, withSeen } from "./seen-list.ts";

const INTRODUCTION = [
  "# The assistant sees only the tables below. A column in public_columns is shown as it is, one in masks is",
  "# masked, and any other is NULL. allow_sensitive confirms a public column whose name looks sensitive.",
  "# references are foreign keys that the database does not declare. Row filters can follow them, so check them.",
  "#",
  "# This is a draft, made from names, types, keys and a sample of rows. Read the public columns before you use it.",
  "# A comment gives the reasons for the names on its own line. What is in doubt comes first.",
  "# Masks: hide, redact, pseudonym, email_domain, { keep_first: N }, { keep_last: N }, { date: year }, { bucket: N }.",
  "# { pseudonym: folded } ignores outer spaces and the case of A to Z. Columns that join need the same mask.",
  "# Free text and JSON can be shown in part: scrub (names stay), { json_keys: [KEY] }.",
];

/** A whole policy. `settings` are the keys that come before `tables`. */
export function draftText(
  tables: readonly TableVerdict[],
  settings: readonly Entry[],
  { asJson, globs }: { asJson: boolean; globs?: readonly string[] },
): string {
  const listed = tables.filter(({ leftOut }) => !leftOut).map(tableEntry);
  if (asJson) {
    const items = [{ key: "$schema", value: schemaUrl() }, ...settings, { key: "tables", items: listed }];
    return `${quoted(plainValue({ items }), 2)}\n`;
  }
  const leftOut = leftOutLines(tables);
  const lines = [
    `# yaml-language-server: $schema=${schemaUrl()}`,
    "#",
    ...INTRODUCTION,
    "",
    ...blockLines(settings, ""),
    "",
    ...(leftOut.length > 0 ? ["# Left out, and so invisible to the assistant:", ...leftOut, ""] : []),
    "tables:",
    ...listed.flatMap((entry) => blockLines([entry], "  ")),
    ...(globs ? ["", chosenLine(globs)] : []),
    "",
  ];
  return withSeen(lines.join("\n"), tables);
}

function leftOutLines(tables: readonly TableVerdict[]): string[] {
  const unchosen = tables.filter(({ leftOut }) => leftOut === NOT_CHOSEN).length;
  const lines = tables.flatMap(({ relation, leftOut }) =>
    leftOut && leftOut !== NOT_CHOSEN ? `${relation.name}: ${leftOut}` : [],
  );
  if (unchosen > 0) lines.push(`${counted(unchosen, "table")} ${NOT_CHOSEN}`);
  return lines.map((line) => commentLine(`  ${line}`));
}

/** The copy that came with this program, so that an editor needs no network. */
function schemaUrl(): string {
  const manifest = createRequire(import.meta.url).resolve(`${PRODUCT.name}/package.json`);
  return new URL("policy.schema.json", pathToFileURL(manifest)).href;
}
