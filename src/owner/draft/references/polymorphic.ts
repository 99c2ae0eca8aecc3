import { isReference, type SourceRelation, soleKeyOf } from "../../../disclosure/source-schema.ts";
import { columnWords } from "./spelling.ts";
import { TYPE_WORDS } from "./vocabulary.ts";

/** `target_id` and `target_type`: each row may lead to another table, which no foreign key can say. */
interface PolymorphicPair {
  readonly column: string;
  readonly typeColumn: string;
}

export function polymorphicPairs(table: SourceRelation): PolymorphicPair[] {
  if (table.kind !== "table") return [];
  const bySpelling = new Map(table.columns.map(({ name }) => [columnWords(name).join(""), name]));
  const ownKey = soleKeyOf(table.columns)?.name;
  return [...bySpelling].flatMap(([spelling, column]) => {
    if (!/.id$/.test(spelling) || column === ownKey || isReference(table, column)) return [];
    const partners = TYPE_WORDS.map((word) => spelling.replace(/id$/, word));
    // Django's spelling of the pair.
    if (spelling === "objectid") partners.push("contenttypeid");
    const typeColumn = partners.map((partner) => bySpelling.get(partner)).find(Boolean);
    return typeColumn === undefined ? [] : { column, typeColumn };
  });
}
