import type { DatabaseError } from "pg";
import { firstLabels, publicEnumOf } from "../../disclosure/enum-labels.ts";
import type { RoleAccess } from "./guard/access.ts";
import { quoteText, unquote } from "./names.ts";

/** With the words around them, they stay within the longest hint. */
const LABEL_BYTES = 300;
const NAME = '"(?:[^"]|"")+"|[\\w$]+';
/** Its message names the type before the first colon, and with a schema unless the search path finds it. */
const TYPE_IN_MESSAGE = new RegExp(`^[^:"]*? (?:(${NAME})\\.)?(${NAME}) ?: `);

/** For a text that is no label of an enum: the labels, if a public column has that type. */
export function wrongLabelHint(error: DatabaseError, { disclosure, catalog }: RoleAccess): string | undefined {
  const [, schema, name] =
    (error.routine === "enum_in" && error.code === "22P02" && TYPE_IN_MESSAGE.exec(error.message)) || [];
  if (name === undefined) return undefined;
  const publicEnums = disclosure.tables.items.flatMap((table) =>
    table.columns.flatMap((column) => publicEnumOf(column) ?? []),
  );
  const [enumeration] = (schema === undefined ? catalog.path.schemas : [unquote(schema)]).flatMap((each) =>
    publicEnums.filter((type) => type.schema === each && type.name === unquote(name)),
  );
  if (!enumeration) return undefined;
  const { values, cut } = firstLabels(enumeration, LABEL_BYTES);
  return `Use one of its values, in this letter case: ${values.map(quoteText).join(", ") || "none"}.${cut ? ` ${cut}` : ""}`;
}
