import { userInfo } from "node:os";
import { ConfigError } from "../../../../errors.ts";
import type { Link } from "../client.ts";
import { SETTING_VARIABLES } from "./keywords.ts";
import type { ConnectionParameters } from "./parameters.ts";

/** What the first message tells the server. A pooler refuses names that it does not know, so it holds no extra ones. */
export function startupOf(
  parameters: ConnectionParameters,
  env: NodeJS.ProcessEnv,
): Pick<Link, "identity" | "settings"> {
  const { user = env.USER || accountName(), dbname: database = user, options } = parameters;
  const { statement_timeout, lock_timeout, idle_in_transaction_session_timeout } = parameters;
  const { fallback_application_name = "private-db-mcp", application_name = fallback_application_name } = parameters;
  const settings = [
    ...Object.entries({ application_name, statement_timeout, lock_timeout, idle_in_transaction_session_timeout }),
    ...Object.entries(SETTING_VARIABLES).map(([name, variable]) => [name, env[variable]?.replace(/^default$/i, "")]),
  ];
  return {
    identity: { user, database, ...(options && { options }) },
    settings: Object.fromEntries(settings.filter(([, value]) => value)),
  };
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    throw new ConfigError("This account has no name. Put the database's user in the URL, or in PGUSER.");
  }
}
