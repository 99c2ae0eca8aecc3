import type { ErrorAt } from "../errors.ts";
import { toMask } from "../masks/syntax.ts";
import type { PolicyDocument, WrittenRole, WrittenTable } from "./document.ts";
import { DEFAULT_LIMITS } from "./limits.ts";
import { mapValues, type Role, type TableRule } from "./role.ts";
import { toolNameFault } from "./tool-names.ts";

const OPEN_FORM_MAX_ROWS = 500;
const OPEN_FORM_KEYS = ["allowed_statements", "masked_columns", "max_rows"] as const;

/** The one place where the written rules are read. The top level comes first, if it is an audience. */
export function resolveRoles(document: PolicyDocument, errorAt: ErrorAt): Role[] {
  const form = formOfTopLevel(document, errorAt);
  const maxRows = form === "open" ? (document.max_rows ?? OPEN_FORM_MAX_ROWS) : DEFAULT_LIMITS.max_rows;
  const limits = { ...DEFAULT_LIMITS, max_rows: maxRows, ...document.limits };
  const openForm = form === "open" ? { maskedColumns: document.masked_columns ?? {} } : undefined;

  const toRole = (name: string | undefined, written: Partial<WrittenRole>): Role => ({
    name,
    tables: mapValues(written.tables ?? {}, resolveTable),
    openForm,
    deniedTables: written.denied_tables ?? [],
    onMaskedUse: written.on_masked_use ?? (openForm ? "refuse" : "warn"),
    limits: { ...limits, ...written.limits },
    queries: mapValues(written.queries ?? {}, ({ parameters = {}, ...query }) => ({
      ...query,
      parameters: mapValues(parameters, (type) => (typeof type === "string" ? { type } : type)),
    })),
    functions: written.functions ?? [],
    extensions: written.extensions ?? [],
    fingerprint: written.fingerprint?.toLowerCase(),
    errorAt: name === undefined ? errorAt : (path, cause) => errorAt(["roles", name, ...path], cause),
  });
  const roles = Object.entries(document.roles ?? {}).map(([name, written]) => toRole(name, written));
  if (form !== "absent") roles.unshift(toRole(undefined, document));
  for (const role of roles) {
    for (const name of Object.keys(role.queries)) {
      const fault = toolNameFault(name);
      if (fault) throw role.errorAt(["queries", name], fault);
    }
  }
  return roles;
}

function resolveTable({ masks = {}, ...written }: WrittenTable): TableRule {
  const defaults = { public_columns: [], allow_sensitive: [], computed: {}, descriptions: {}, sealed: false };
  return { ...defaults, ...written, masks: mapValues(masks, toMask) };
}

/** The open form shows everything, so a policy becomes one only by saying so, never by leaving something out. */
function formOfTopLevel(document: PolicyDocument, errorAt: ErrorAt): "listed" | "open" | "absent" {
  const { tables, roles } = document;
  const empty = "the policy is empty. List what the assistant may see under `tables`.";
  if (tables || roles) {
    const stray = OPEN_FORM_KEYS.find((key) => key in document);
    if (stray) {
      throw errorAt([stray], "belongs to the open form, which has no `tables` or `roles`. Use `masks` and `limits`.");
    }
    if (Object.keys({ ...tables, ...roles }).length === 0) throw errorAt([], empty);
    if (tables) return "listed";
    const unused = (
      ["denied_tables", "on_masked_use", "queries", "functions", "extensions", "fingerprint"] as const
    ).find((key) => key in document);
    if (unused) throw errorAt([unused], "roles do not inherit this, and the top level has no `tables`. Move it.");
    return "absent";
  }

  const statements = document.allowed_statements;
  if (!statements && !document.denied_tables && !document.masked_columns) throw errorAt([], empty);
  if (statements && (statements.length === 0 || statements.some((kind) => kind.toUpperCase() !== "SELECT"))) {
    throw errorAt(["allowed_statements"], "must be [SELECT]: the server never writes.");
  }
  if (document.max_rows !== undefined && document.limits?.max_rows !== undefined) {
    throw errorAt(["max_rows"], "is also set under `limits`. Keep one of the two.");
  }
  return "open";
}
