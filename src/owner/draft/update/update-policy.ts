import { disclose } from "../../../disclosure/disclose.ts";
import { NameIndex } from "../../../disclosure/name-index.ts";
import { ConfigError } from "../../../errors.ts";
import { type Policy, parsePolicy } from "../../../policy/policy.ts";
import { PolicyEditor, pathOf } from "../../policy-edit/policy-editor.ts";
import type { UnmaskedReader } from "../../unmasked-reader.ts";
import type { TableVerdict } from "../judge/verdict.ts";
import { readSeen, type Seen, withSeen } from "../render/seen-list.ts";
import type { Step } from "../step.ts";
import { addNew } from "./add-new.ts";
import { lostNames } from "./lost-names.ts";
import { type Successor, successorsOf } from "./renames.ts";

const GONE = "no longer in the database";

type Source = Pick<UnmaskedReader, "schema" | "dialect">;

interface Edited {
  readonly text: string;
  readonly steps: Step[];
}

/** The policy's text after a migration. */
export function updatePolicy(text: string, policy: Policy, source: Source, judged: readonly TableVerdict[]): Edited {
  const listed = readSeen(text, policy.file);
  const successors = successorsOf(listed, source.schema);
  const renamed = successors.filter(({ isCertain }) => isCertain);
  const seen = listed && new Map([...listed, ...renamed.map(({ name, to }) => [to, listed.get(name) ?? []] as const)]);
  const pruned = removeLost(text, policy, source, renamed);

  const current = parsePolicy(pruned.text, policy.file);
  const editor = new PolicyEditor(pruned.text, current.errorAt);
  const added = current.roles.flatMap((role) => {
    const disclosure = disclose(role, source.schema, source.dialect);
    return addNew(editor, judged, { role, disclosure, seen, successors });
  });
  const unlisted = unlistedInRoles(current, source, seen);
  const edited = editor.toString();
  return { text: editor.isJson ? edited : withSeen(edited, judged), steps: [...pruned.steps, ...added, ...unlisted] };
}

/** New tables are added only at the top level. In a policy that has only named roles, they are just reported. */
function unlistedInRoles({ roles }: Policy, { schema, dialect }: Source, seen: Seen | undefined): Step[] {
  if (roles.some(({ name }) => name === undefined)) return [];
  const disclosures = roles.map((role) => disclose(role, schema, dialect));
  const named = new Set(disclosures.flatMap(({ tables, restricted }) => [...tables.names, ...restricted.names]));
  const reason = seen ? "new, and in no role: list it in those that need it" : "in no role, perhaps on purpose";
  return schema.relations.flatMap(({ name }) =>
    named.has(name) || seen?.has(name) ? [] : { table: name, action: "left out", reason },
  );
}

function removeLost(text: string, policy: Policy, { schema, dialect }: Source, renamed: readonly Successor[]): Edited {
  const renames = new NameIndex(renamed, dialect);
  const relations = new NameIndex(schema.relations, dialect);
  const listed = policy.roles.flatMap((role) => Object.keys(role.tables));
  if (!listed.some((table) => relations.findInPolicy(table) ?? renames.findInPolicy(table))) {
    throw new ConfigError(`${policy.file}: the database has none of the policy's tables. Is it the right database?`);
  }
  const editor = new PolicyEditor(text, policy.errorAt);
  // A column may be named in several lists, and is reported once.
  const steps = new Map<string, Step>();
  for (const { role, table, column, path, member } of lostNames(policy.roles, schema, dialect)) {
    const place = { role: role.name, table, column };
    const newName = column === undefined ? renames.findInPolicy(table)?.to : undefined;
    const named = [...Object.keys(role.tables), ...role.deniedTables];
    if (newName === undefined || named.some((written) => relations.findInPolicy(written)?.name === newName)) {
      editor.remove([...pathOf(role), ...path], member, GONE);
      steps.set(JSON.stringify(place), { ...place, action: "removed", reason: GONE });
    } else {
      editor.rename([...pathOf(role), ...path], member, newName);
      steps.set(JSON.stringify(place), { ...place, action: "renamed", reason: `now ${newName}` });
    }
  }
  return { text: editor.toString(), steps: [...steps.values()] };
}
