import type { SignInSources } from "../engines/engine.ts";
import { descriptorOf, ENGINES } from "../engines/registry.ts";
import type { Policy } from "../policy/policy.ts";
import type { Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import { databaseOf, type Settings } from "./settings.ts";

// What commands may know of an engine. Only a gateway opens one.

export type { Target } from "../engines/engine.ts";

export function signInOf(address: string): SignInSources | undefined {
  return descriptorOf(address).signIn?.(address);
}

/** The dialect of the role's database, or every dialect where that is not named or not known. */
export function possibleDialects(policy: Policy, settings: Settings, role: Role): Promise<Dialect[]> {
  try {
    return Promise.all([descriptorOf(databaseOf(policy, settings, role)).loadDialect()]);
  } catch {
    return Promise.all(ENGINES.map((engine) => engine.loadDialect()));
  }
}
