import type { ErrorAt } from "../errors.ts";
import { GLOB_USAGE, UNKNOWN_GLOB_SYNTAX } from "../glob.ts";
import { toMask } from "../masks/syntax.ts";
import { didYouMean } from "../nearest-name.ts";
import type { PolicyDocument, WrittenRole } from "./document.ts";
import { DEFAULT_LIMITS } from "./limits.ts";
import { mergedSummaries } from "./resolve-summaries.ts";
import { resolveTable } from "./resolve-table.ts";
import { type MasksByName, mapValues, type NamedQuery, type Role } from "./role.ts";
import { roleOrder } from "./role-order.ts";
import { toolNameFault } from "./tool-names.ts";

const OPEN_FORM_MAX_ROWS = 500;
const OPEN_FORM_KEYS = ["allowed_statements", "masked_columns", "max_rows"] as const;
/** At the top level, these mean nothing without `tables`. */
const KEYS_OF_AN_AUDIENCE = [
  "summaries",
  "denied_tables",
  "require_rows",
  "on_masked_use",
  "queries",
  "functions",
  "extensions",
  "fingerprint",
] as const;

/** What a role starts from: the role that it extends, or else the top level's part in every role. */
type Start = Omit<Role, "name" | "parent" | "tables" | "droppedTables" | "deniedTables" | "fingerprint" | "errorAt">;

/** The one place where the written rules are read. The top level comes first, if it is an audience. */
export function resolveRoles(document: PolicyDocument, errorAt: ErrorAt): Role[] {
  const form = formOfTopLevel(document, errorAt);
  const isOpen = form === "open";
  const maxRows = isOpen ? (document.max_rows ?? OPEN_FORM_MAX_ROWS) : DEFAULT_LIMITS.max_rows;
  const common: Start = {
    openForm: isOpen ? { maskedColumns: document.masked_columns ?? {} } : undefined,
    masksByName: masksByNameOf(undefined, document, errorAt),
    requiresRows: false,
    database: undefined,
    schema: document.schema,
    onMaskedUse: isOpen ? "refuse" : "warn",
    limits: { ...DEFAULT_LIMITS, max_rows: maxRows, ...document.limits },
    summaries: {},
    queries: {},
    functions: [],
    extensions: [],
  };
  const { database, mask_by_name, ...ofTopLevel } = document;
  const top = form === "absent" ? undefined : toRole(undefined, ofTopLevel, common, undefined, errorAt);

  const written = new Map(Object.entries(document.roles ?? {}));
  const named = new Map<string, Role>();
  for (const name of roleOrder(written, top !== undefined, errorAt)) {
    const own = written.get(name) as WrittenRole;
    const parent = own.extends === undefined ? undefined : (named.get(own.extends) ?? top);
    named.set(name, toRole(name, own, parent ?? common, parent, errorsOfRole(name, own, parent, errorAt)));
  }
  return [...(top ? [top] : []), ...[...written.keys()].map((name) => named.get(name) as Role)];
}

function toRole(name: Role["name"], own: WrittenRole, start: Start, parent: Role | undefined, errorAt: ErrorAt): Role {
  const tables = Object.entries(own.tables ?? {});
  const droppedTables = tables.flatMap(([table, rule]) => (rule ? [] : table));
  if (!parent && droppedTables[0] !== undefined) {
    throw errorAt(
      ["tables", droppedTables[0]],
      "expected a rule. Only a role with `extends` can drop a table by null.",
    );
  }
  return {
    name,
    parent,
    tables: Object.fromEntries(tables.flatMap(([table, rule]) => (rule ? [[table, resolveTable(rule)]] : []))),
    droppedTables,
    deniedTables: own.denied_tables ?? [],
    openForm: start.openForm,
    masksByName: [...start.masksByName, ...masksByNameOf(name, own, errorAt)],
    requiresRows: own.require_rows ?? start.requiresRows,
    database: own.database ?? start.database,
    schema: own.schema ?? start.schema,
    onMaskedUse: own.on_masked_use ?? start.onMaskedUse,
    limits: { ...start.limits, ...own.limits },
    summaries: mergedSummaries(start.summaries, name, own, errorAt),
    queries: mergedQueries(start.queries, own, errorAt),
    functions: own.functions ?? start.functions,
    extensions: own.extensions ?? start.extensions,
    fingerprint: own.fingerprint?.toLowerCase(),
    errorAt,
  };
}

/** A path that starts with `extends`, or at something that the role only inherits, leads on into its parent. */
function errorsOfRole(name: string, own: WrittenRole, parent: Role | undefined, errorAt: ErrorAt): ErrorAt {
  const ofParent: ErrorAt = (path, cause) => {
    const note = cause.includes(" inherits this rule.") ? "" : ` Role ${name} inherits this rule.`;
    return (parent as Role).errorAt(path, cause + note);
  };
  return (path, cause) => {
    const [key, member] = path;
    if (parent && key === "extends" && member !== undefined) return ofParent(path.slice(1), cause);
    const isInherited =
      key === "queries"
        ? !Object.hasOwn(own.queries ?? {}, member ?? "") && Object.hasOwn(parent?.queries ?? {}, member ?? "")
        : (key === "functions" || key === "extensions" || key === "database") && own[key] === undefined;
    return parent && isInherited ? ofParent(path, cause) : errorAt(["roles", name, ...path], cause);
  };
}

function mergedQueries(inherited: Role["queries"], own: WrittenRole, errorAt: ErrorAt): Record<string, NamedQuery> {
  const queries = new Map(Object.entries(inherited));
  for (const [name, written] of Object.entries(own.queries ?? {})) {
    const fault = toolNameFault(name);
    if (fault) throw errorAt(["queries", name], fault);
    if (written) {
      const parameters = mapValues(written.parameters ?? {}, (each) =>
        typeof each === "string" ? { type: each } : { type: "string" as const, ...each },
      );
      queries.set(name, { ...written, parameters });
    } else if (!queries.delete(name)) {
      throw errorAt(["queries", name], `there is no inherited query to drop.${didYouMean(name, queries.keys())}`);
    }
  }
  return Object.fromEntries(queries);
}

function masksByNameOf(role: Role["name"], { mask_by_name }: WrittenRole, errorAt: ErrorAt): MasksByName[] {
  const globs = Object.entries(mask_by_name ?? {}).map(([glob, written]) => {
    if (UNKNOWN_GLOB_SYNTAX.test(glob)) throw errorAt(["mask_by_name", glob], GLOB_USAGE);
    return { glob, mask: toMask(written) };
  });
  return globs.length > 0 ? [{ role, globs }] : [];
}

/** The open form shows everything, so a policy becomes one only by saying so, never by leaving something out. */
function formOfTopLevel(document: PolicyDocument, errorAt: ErrorAt): "listed" | "open" | "absent" {
  const { tables, roles, summaries } = document;
  const empty = "the policy is empty. List what the assistant may see under `tables`.";
  const statements = document.allowed_statements;
  const saysOpen = statements || document.denied_tables || document.masked_columns;
  if (tables || roles || (summaries && !saysOpen)) {
    const stray = OPEN_FORM_KEYS.find((key) => key in document);
    if (stray) {
      throw errorAt([stray], "belongs to the open form, which has no `tables` or `roles`. Use `masks` and `limits`.");
    }
    if (Object.keys({ ...tables, ...roles, ...summaries }).length === 0) throw errorAt([], empty);
    if (tables || !roles) return "listed";
    const unused = KEYS_OF_AN_AUDIENCE.find((key) => key in document);
    if (unused) throw errorAt([unused], "roles do not inherit this, and the top level has no `tables`. Move it.");
    return "absent";
  }

  if (!saysOpen) throw errorAt([], empty);
  if (statements && (statements.length === 0 || statements.some((kind) => kind.toUpperCase() !== "SELECT"))) {
    throw errorAt(["allowed_statements"], "must be [SELECT]: the server never writes.");
  }
  if (document.max_rows !== undefined && document.limits?.max_rows !== undefined) {
    throw errorAt(["max_rows"], "is also set under `limits`. Keep one of the two.");
  }
  if (document.require_rows) throw errorAt(["require_rows"], "the open form has no row filters. List `tables`.");
  return "open";
}
