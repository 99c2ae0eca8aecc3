import { labelOf, lineOf, type Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import { type DisclosedTable, isPublic, readsValue, tracedReads } from "./disclosure.ts";
import { maskByNameOf } from "./masks-by-name.ts";
import type { NameIndex } from "./name-index.ts";
import type { SourceRelation } from "./source-schema.ts";
import type { Drop } from "./table-rules.ts";
import { type Warning, warning } from "./warning.ts";

interface Applied {
  readonly granted: readonly DisclosedTable[];
  readonly drops: readonly Drop[];
  readonly relations: NameIndex<SourceRelation>;
  readonly dialect: Dialect;
}

/** Where a glob or a null hides less than its writer would expect. */
export function ruleWarnings(role: Role, applied: Applied): Warning[] {
  return [...misspeltGlobs(role, applied), ...globsUnderLists(role, applied), ...dropWarnings(applied)];
}

/** A wildcard may wait for a column to come. A name that is written out should be there. */
function misspeltGlobs({ masksByName }: Role, { relations, dialect }: Applied): Warning[] {
  return masksByName.flatMap(({ role, globs }) =>
    globs.flatMap(({ glob, mask }) => {
      const writtenOut = /[*?]/.test(glob) ? /^[^*?]+\./.exec(glob)?.[0].concat("*") : glob;
      if (writtenOut === undefined) return [];
      const match = maskByNameOf({ masksByName: [{ role, globs: [{ glob: writtenOut, mask }] }] }, dialect);
      if (relations.items.some((relation) => relation.columns.some(({ name }) => match(relation, name)))) return [];
      return warning(
        "idle rule",
        glob,
        `"${glob}" in mask_by_name matches no column of the database. A glob knows * and ?, and takes no quotes.`,
      );
    }),
  );
}

/** A list beside a glob is an exception to it. A list that is only inherited may have been overlooked. */
function globsUnderLists(applied: Role, { granted, dialect }: Applied): Warning[] {
  const line = lineOf(applied).map(({ role }) => role.name);
  return applied.masksByName.flatMap((globs) => {
    const ancestors = line.slice(0, Math.max(0, line.indexOf(globs.role)));
    const match = maskByNameOf({ masksByName: [globs] }, dialect);
    const spared = granted.flatMap((table) =>
      table.columns
        .filter((column) => isPublic(column) && ancestors.includes(column.decidedIn) && match(table, column.name))
        .map(({ name }) => `${table.name}.${name}`),
    );
    if (spared.length === 0) return [];
    return warning(
      "idle rule",
      spared,
      `The mask_by_name of ${labelOf(globs.role)} does not cover ${spared.join(", ")}, which an inherited ` +
        "public_columns names. Put them under `masks`.",
    );
  });
}

function dropWarnings({ granted, drops, relations }: Applied): Warning[] {
  const listed = new Set(granted.map(({ name }) => name));
  const dropped = new Set(
    drops.flatMap(({ written }) => relations.findInPolicy(written)?.name ?? []).filter((name) => !listed.has(name)),
  );
  const idle = drops
    .filter(({ wasInherited }) => !wasInherited)
    .map(({ written, role }) =>
      warning("idle rule", written, `${written}: null drops nothing, since ${labelOf(role)} inherits no such table.`),
    );
  const undone = granted.flatMap((table) => {
    const read = tracedReads(table).flatMap(({ relation }) => (dropped.has(relation) ? relation : []));
    if (read.length === 0 || !table.columns.some(readsValue)) return [];
    return warning(
      "mask undone",
      table.name,
      `${table.name} reads ${read.join(", ")}, which this role drops. Rules do not carry over to it: drop it too.`,
    );
  });
  return [...idle, ...undone];
}
