import { isDeepStrictEqual } from "node:util";
import { maskByNameOf } from "../../../disclosure/masks-by-name.ts";
import type { SourceSchema } from "../../../disclosure/source-schema.ts";
import { ConfigError } from "../../../errors.ts";
import { labelOf, type Role } from "../../../policy/role.ts";
import type { Dialect } from "../../../sql/dialect.ts";
import type { Successor } from "./renames.ts";

/** A renamed table takes its rules along, but not a glob that knew it by name. Only the owner can rewrite one. */
export function refuseStrandedGlobs(
  roles: readonly Role[],
  renamed: readonly Successor[],
  { relations }: SourceSchema,
  dialect: Dialect,
): void {
  for (const relation of relations) {
    const name = renamed.find(({ to }) => to === relation.name)?.name;
    if (name === undefined) continue;
    const sqlName = dialect.sqlNameOf(name);
    for (const maskByName of roles.map((role) => maskByNameOf(role, dialect))) {
      for (const column of relation.columns) {
        const before = maskByName({ name, sqlName }, column.name);
        if (!before || isDeepStrictEqual(before.mask, maskByName(relation, column.name)?.mask)) continue;
        throw new ConfigError(
          `Nothing was changed. ${name} is now ${relation.name}, so "${before.glob}" in the mask_by_name of ` +
            `${labelOf(before.decidedIn)} no longer covers its column ${column.name}. Write the new name there.`,
        );
      }
    }
  }
}
