import { disclose } from "../../../disclosure/disclose.ts";
import type { Disclosure } from "../../../disclosure/disclosure.ts";
import { maskByNameOf } from "../../../disclosure/masks-by-name.ts";
import { NameIndex } from "../../../disclosure/name-index.ts";
import { ConfigError } from "../../../errors.ts";
import { globMatcher } from "../../../glob.ts";
import { type Policy, parsePolicy } from "../../../policy/policy.ts";
import { labelOf, lineOf, type Role, sharesDatabase } from "../../../policy/role.ts";
import { PolicyEditor, pathOf } from "../../policy-edit/policy-editor.ts";
import type { UnmaskedReader } from "../../unmasked-reader.ts";
import type { TableVerdict } from "../judge/verdict.ts";
import { readChosen, readSeen, type Seen, withSeen } from "../render/seen-list.ts";
import { type Step, stepsFor } from "../step.ts";
import { addNew, type Context } from "./add-new.ts";
import { keepFromHeirs } from "./keep-from-heirs.ts";
import { type LostName, lostNames } from "./lost-names.ts";
import { type Successor, successorsOf } from "./renames.ts";
import { refuseStrandedGlobs } from "./stranded-globs.ts";

const GONE = "no longer in the database";

/** One database, and the roles that are served from it. */
export interface Source extends Pick<UnmaskedReader, "schema" | "dialect"> {
  readonly judged: readonly TableVerdict[];
  readonly roles: readonly Role["name"][];
  /** The "seen" lines record this one: the top level's. */
  readonly isRecorded: boolean;
}

export interface Edited {
  readonly text: string;
  readonly steps: Step[];
}

/** The policy's text after a migration of one database. */
export function updatePolicy(text: string, file: string, source: Source): Edited {
  const { judged, isRecorded } = source;
  const listed = isRecorded ? readSeen(text, file) : undefined;
  const successors = successorsOf(listed, source.schema);
  const renamed = successors.filter(({ isCertain }) => isCertain);
  const seen = listed && new Map([...listed, ...renamed.map(({ name, to }) => [to, listed.get(name) ?? []] as const)]);
  const pruned = removeLost(text, parsePolicy(text, file), source, renamed);

  const current = parsePolicy(pruned.text, file);
  refuseStrandedGlobs(rolesOf(current, source), renamed, source.schema, source.dialect);
  const editor = new PolicyEditor(pruned.text, current.errorAt);
  const globs = readChosen(text, file).map(globMatcher);
  const isChosen = (table: string): boolean => globs.length === 0 || globs.some((matches) => matches(table));
  const contexts = new Map(
    rolesOf(current, source).map((role): [Role, Context] => {
      const [disclosure, maskByName] = [disclosureOnceLost(role, source, pruned), maskByNameOf(role, source.dialect)];
      return [role, { role, disclosure, schema: source.schema, seen, successors, isChosen, maskByName }];
    }),
  );
  const added = [...contexts].flatMap(([role, context]) => {
    const gained = addNew(editor, judged, context);
    const ofHeirs = keepFromHeirs(editor, role, gained, { roles: current.roles, judged, contexts });
    return [...gained.flatMap((table) => stepsFor(table, role.name)), ...ofHeirs];
  });
  const unlisted = unlistedInRoles([...contexts.values()], source, seen);
  const edited = editor.toString();
  return {
    text: editor.isJson || !isRecorded ? edited : withSeen(edited, judged),
    steps: [...pruned.steps, ...added, ...unlisted],
  };
}

function rolesOf({ roles }: Policy, source: Source): Role[] {
  return roles.filter(({ name }) => source.roles.includes(name));
}

/** Taking a lost name out can break a `via`, and an inherited rule may not fit a role's own database. */
function disclosureOnceLost(role: Role, { schema, dialect }: Source, { steps }: Edited): Disclosure {
  try {
    return disclose(role, schema, dialect);
  } catch (error) {
    const isElsewhere = lineOf(role).some((each) => !sharesDatabase(each.role, role));
    if (!(error instanceof ConfigError) || (steps.length === 0 && !isElsewhere)) throw error;
    // The line is one of a text that will not be written.
    const cause = error.message.replace(/^.*?:\d+: /, "");
    const lost = [...new Set(steps.map(({ table, column }) => (column === undefined ? table : `${table}.${column}`)))];
    throw new ConfigError(
      isElsewhere
        ? `Nothing was changed, since the updated rules would not fit the database of ${labelOf(role.name)}: ${cause} ` +
            "Migrate that database too, or drop the table from the role with null."
        : `Nothing was changed. The database has lost ${lost.join(", ")}: write the new name by hand, or change the ` +
            `rules that need it. If it were only taken out, this would be wrong: ${cause}`,
    );
  }
}

/** New tables are added only at the top level. In a database that has only named roles, they are just reported. */
function unlistedInRoles(contexts: readonly Context[], source: Source, seen: Seen | undefined): Step[] {
  if (source.roles.includes(undefined)) return [];
  const named = new Set(
    contexts.flatMap(({ role, disclosure }) => [
      ...disclosure.tables.names,
      ...disclosure.restricted.names,
      ...role.droppedTables,
    ]),
  );
  const reason = seen ? "new, and in no role: list it in those that need it" : "in no role, perhaps on purpose";
  return source.schema.relations.flatMap(({ name }) =>
    named.has(name) || seen?.has(name) ? [] : { table: name, action: "left out", reason },
  );
}

function removeLost(text: string, policy: Policy, source: Source, renamed: readonly Successor[]): Edited {
  const { schema, dialect } = source;
  const roles = rolesOf(policy, source);
  const renames = new NameIndex(renamed, dialect);
  const relations = new NameIndex(schema.relations, dialect);
  const listed = roles
    .flatMap(lineOf)
    .flatMap(({ role }) => [
      ...Object.keys(role.tables),
      ...Object.values(role.summaries).map(({ from }) => from.value),
    ]);
  if (!listed.some((table) => relations.findInPolicy(table) ?? renames.findInPolicy(table))) {
    throw new ConfigError(`${policy.file}: the database has none of the policy's tables. Is it the right database?`);
  }
  const editor = new PolicyEditor(text, policy.errorAt);
  // A name may stand in several places, and is reported once.
  const steps = new Map<string, Step>();
  for (const lost of lostNames(roles, schema, dialect)) {
    const { role, table, column, path: inRole, member, referencedColumn, inSummary } = lost;
    // Other groups, set against the earlier ones, could give one person's figure. So that is the owner's to decide.
    if (inSummary === "groups") continue;
    const [place, path] = [{ role: role.name, table, column }, [...pathOf(role), ...inRole]];
    const newName = column === undefined ? renames.findInPolicy(table)?.to : undefined;
    const named = [...Object.keys(role.tables), ...role.droppedTables, ...role.deniedTables];
    if (newName === undefined || named.some((written) => relations.findInPolicy(written)?.name === newName)) {
      editor.remove(path, member, GONE);
      steps.set(JSON.stringify(place), { ...place, action: "removed", reason: GONE });
      if (inRole[0] === "summaries") steps.set(JSON.stringify([path, member]), removedFromSummaries(lost));
      continue;
    }
    if (inSummary) {
      const isWrittenHere = role.summaries[member]?.from.path[0] === "summaries";
      if (!isWrittenHere) continue;
      editor.add([...path, String(member)], { key: "from", value: newName });
    } else if (referencedColumn === undefined) editor.rename(path, member, newName);
    else editor.add(path, { key: String(member), value: `${newName}.${referencedColumn}` });
    steps.set(JSON.stringify(place), { ...place, action: "renamed", reason: `now ${newName}` });
  }
  return { text: editor.toString(), steps: [...steps.values()] };
}

/** A whole summary, or one of its measures. */
function removedFromSummaries({ role, table, column, path: [, summary], member }: LostName): Step {
  const place = summary === undefined ? { table: String(member) } : { table: summary, column: String(member) };
  const reason = `it sums up ${column === undefined ? table : `${table}.${column}`}, which is gone`;
  return { role: role.name, ...place, action: "removed", reason };
}
