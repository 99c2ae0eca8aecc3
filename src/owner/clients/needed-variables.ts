import { isDatabaseUrl } from "../../engines/open-engine.ts";
import { databaseOf, type Settings } from "../../gateway/settings.ts";
import type { Policy } from "../../policy/policy.ts";

/** The environment variables that the server relies on here, and that no flag can stand in for. */
export function neededVariables(policy: Policy, settings: Settings, roleName: string | undefined): string[] {
  const { env } = settings;
  const { database, pseudonym_key_file } = policy.document;
  const grant = policy.roles.find(({ name }) => name === roleName)?.grant;
  const rules = grant?.form === "listed" ? Object.values(grant.tables) : [];
  const usesPseudonyms = rules.some(({ masks = {} }) => Object.values(masks).includes("pseudonym"));
  const forKey = env.MCP_PSEUDONYM_KEY ? ["MCP_PSEUDONYM_KEY"] : variablesIn(pseudonym_key_file);
  const forDriver = Object.keys(env).filter((name) =>
    /^PG(HOST|PORT|DATABASE|USER|PASSWORD|PASSFILE|SSL\w+)$/.test(name),
  );
  return [
    ...(settings.database ? [] : variablesIn(database)),
    ...(isDatabaseUrl(databaseOf(policy, settings)) ? forDriver : []),
    ...(usesPseudonyms ? forKey : []),
  ];
}

function variablesIn(written = ""): string[] {
  return [...written.matchAll(/\$\{(\w+)\}/g)].flatMap(([, name]) => name ?? []);
}
