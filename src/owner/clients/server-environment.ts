import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { signInOf } from "../../gateway/known-engines.ts";
import { databaseOf, ENVIRONMENT_VARIABLE, type Settings } from "../../gateway/settings.ts";
import type { Policy } from "../../policy/policy.ts";
import { hasPseudonyms, type Role } from "../../policy/role.ts";

const SHELL_VARIABLE = /\$\{?(\w+)/g;
/** Clients pass these on unasked. */
const INHERITED = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
/** Tried on NAME=VALUE, since a variable of options or a URL can hold a secret too. */
const MAY_BE_SECRET = /(passw|secret|token|[._]key)\w*\s*=|:\/\/.*@/is;
const NAMES_A_PATH = /(FILE|CERT|KEY|CRL|DIR)$/;

/** What the server takes from its environment here, and no flag can stand in for. */
interface ServerEnvironment {
  readonly variables: readonly string[];
  /** The values of those that say how to reach the database, and are no secret. */
  readonly values: Readonly<Record<string, string>>;
}

export function serverEnvironment(policy: Policy, settings: Settings, role: Role): ServerEnvironment {
  const { env, database, passwordCommand } = settings;
  const signIn = signInOf(databaseOf(policy, settings, role));
  const forDriver = Object.entries(env).flatMap(([name, value]) => {
    const isReplaced = passwordCommand !== undefined && name === signIn?.passwordVariable;
    return value && signIn?.environment.test(name) && !isReplaced ? [[name, value] as const] : [];
  });
  const forCommand = namesIn(passwordCommand, SHELL_VARIABLE).filter((name) => env[name] && !INHERITED.includes(name));
  const forKey = env.MCP_PSEUDONYM_KEY ? ["MCP_PSEUDONYM_KEY"] : namesIn(policy.pseudonym_key_file);
  const variables = [
    ...namesIn(role.database ?? (database ? undefined : policy.database)),
    ...forDriver.map(([name]) => name),
    ...forCommand,
    ...(hasPseudonyms(role) ? forKey : []),
    ...(settings.auditFile === undefined ? [] : namesIn(policy.audit_key_file)),
  ];
  const values = forDriver
    .filter(([name, value]) => name !== signIn?.passwordVariable && !MAY_BE_SECRET.test(`${name}=${value}`))
    .map(([name, value]) => [name, NAMES_A_PATH.test(name) && existsSync(value) ? resolve(value) : value]);
  return { variables, values: Object.fromEntries(values) };
}

function namesIn(written = "", pattern = ENVIRONMENT_VARIABLE): string[] {
  return [...written.matchAll(pattern)].flatMap(([, name]) => name ?? []);
}
