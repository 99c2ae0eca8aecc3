import { signInOf } from "../../gateway/known-engines.ts";
import { databaseOf, ENVIRONMENT_VARIABLE, type Settings } from "../../gateway/settings.ts";
import type { Policy } from "../../policy/policy.ts";
import { hasPseudonyms } from "../../policy/role.ts";

/** The environment variables that the server relies on here, and that no flag can stand in for. */
export function neededVariables(policy: Policy, settings: Settings, roleName: string | undefined): string[] {
  const { env } = settings;
  const role = policy.roles.find(({ name }) => name === roleName);
  const forKey = env.MCP_PSEUDONYM_KEY ? ["MCP_PSEUDONYM_KEY"] : environmentIn(policy.pseudonym_key_file);
  const signIn = signInOf(databaseOf(policy, settings));
  return [
    ...(settings.database ? [] : environmentIn(policy.database)),
    ...Object.keys(env).filter((name) => signIn?.environment.test(name)),
    ...(role && hasPseudonyms(role) ? forKey : []),
  ];
}

function environmentIn(written = ""): string[] {
  return [...written.matchAll(ENVIRONMENT_VARIABLE)].flatMap(([, name]) => name ?? []);
}
