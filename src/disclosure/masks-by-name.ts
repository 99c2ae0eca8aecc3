import { isDeepStrictEqual } from "node:util";
import { globMatcher } from "../glob.ts";
import { HIDE, type Mask } from "../masks/mask.ts";
import type { Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import { unquote } from "../sql/tokens.ts";
import type { Decision } from "./disclosure.ts";
import type { SourceRelation } from "./source-schema.ts";

type Named = Pick<SourceRelation, "name" | "sqlName">;

export type MaskByName = (relation: Named, column: string) => (Decision & { mask: Mask }) | undefined;

/** What a role's `mask_by_name` gives a column that would otherwise be public. */
export function maskByNameOf({ masksByName }: Pick<Role, "masksByName">, { tokenize }: Dialect): MaskByName {
  const lists = masksByName.map(({ role, globs }) =>
    globs.map(({ glob, mask }) => ({ glob, mask, role, matches: globMatcher(glob) })),
  );
  const spellings = new Map<string, string[]>();
  /** With its schema and without, so that no way to write it quietly matches nothing. */
  const namesOf = ({ name, sqlName }: Named): string[] => {
    if (!spellings.has(name)) {
      const parts = tokenize(sqlName).flatMap((token) => (token.kind === "symbol" ? [] : unquote(token)));
      spellings.set(name, [name, parts.join("."), ...parts.slice(-1)]);
    }
    return spellings.get(name) as string[];
  };

  return (relation, column) => {
    const found = lists.flatMap(
      (list) =>
        list.find(
          ({ glob, matches }) =>
            // Without the test for a dot, *email* would take every column of a table called emails.
            matches(column) || (glob.includes(".") && namesOf(relation).some((table) => matches(`${table}.${column}`))),
        ) ?? [],
    );
    const nearest = found.at(-1);
    if (!nearest) return undefined;
    // Neither of two masks need be the tighter one, and a role's globs must never uncover anything.
    const mask = found.every((each) => isDeepStrictEqual(each.mask, nearest.mask)) ? nearest.mask : HIDE;
    const { role, glob } = found.findLast((each) => isDeepStrictEqual(each.mask, mask)) ?? nearest;
    return { mask, decidedBy: "mask_by_name", decidedIn: role, glob };
  };
}
