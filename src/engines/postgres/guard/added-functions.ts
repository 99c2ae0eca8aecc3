import { Refusal } from "../../../errors.ts";
import { functionRefused } from "../../../guard/refusals.ts";
import type { FunctionRow } from "../schema/code-sql.ts";
import type { RoleAccess } from "./access.ts";

// Calls of functions that are not built in. The policy's `functions` and `extensions` allow them.

interface AddedCall {
  /** The call must be written with this schema, so that it can mean no function of another. */
  readonly schema: string;
  readonly isListed: boolean;
  /** The overloads in that schema that are not allowed. Only the server can tell whether it would choose one. */
  readonly forbidden: readonly FunctionRow[];
}

/** `parts` is the function's name as the query writes it. Throws a `Refusal` unless some overload is allowed. */
export function addedCall(parts: readonly string[], access: RoleAccess): AddedCall {
  const { catalog } = access;
  const [name = "", written, database] = parts.toReversed();
  const named = (catalog.functionsInAnySchema.get(name) ?? []).filter(
    ({ schema }) => database === undefined && (written ?? schema) === schema,
  );
  const allowedIn = new Set(named.filter((code) => access.mayCall(code)).map(({ schema }) => schema));
  const [schema] = allowedIn.size > 1 ? catalog.schemasForBareNames.filter((each) => allowedIn.has(each)) : allowedIn;
  if (schema === undefined) throw refusalFor(parts.join("."), named, access);
  const overloads = named.filter((code) => code.schema === schema);
  return {
    schema,
    isListed: overloads.some((code) => access.isListed(code)),
    forbidden: overloads.filter((code) => !access.mayCall(code)),
  };
}

/** The owner's own functions get the same reply as those that do not exist. */
function refusalFor(written: string, named: readonly FunctionRow[], access: RoleAccess): Refusal {
  const refusal = functionRefused(written);
  const advising = (hint: string): Refusal => new Refusal(refusal.code, refusal.message, { hint });
  if (named.some((code) => access.mayCall(code))) return advising("Several schemas have it. Write the schema too.");
  const offered = named.find((code) => access.catalog.extensions.functions.has(code));
  if (offered) return advising(`The owner can allow it with \`extensions: [${offered.extension}]\` in the policy.`);
  const extension = named.find((code) => code.extension !== null)?.extension;
  if (!extension) return refusal;
  return advising(
    `It is from the extension ${extension}, and may read more than its arguments, so \`extensions\` does not cover it. ` +
      "If it reads nothing hidden, the owner can list it under `functions` in the policy.",
  );
}
