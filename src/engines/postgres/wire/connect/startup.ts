import { userInfo } from "node:os";
import { ConfigError } from "../../../../errors.ts";
import type { Link } from "../client.ts";
import { SETTING_VARIABLES } from "./keywords.ts";
import type { ConnectionParameters } from "./parameters.ts";

export type Startup = Pick<Link, "identity" | "settings">;

/** What the first message tells the server. A pooler refuses names that it does not know, so it holds no extra ones. */
export function startupOf(parameters: ConnectionParameters, env: NodeJS.ProcessEnv): Startup {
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

/** Every setting that it asks for, in the order in which the server applies them: those in `options` first. */
export function allSettingsOf({ identity: { options = "" }, settings }: Startup): [name: string, value: string][] {
  const words = (options.match(/(?:\\.|\S)+/gs) ?? []).map((word) => word.replaceAll(/\\(.)/gs, "$1"));
  const inOptions = words.flatMap((word, at): [string, string][] => {
    const [, name, value = ""] = /^(?:-c|--)([^=]+)=(.*)$/s.exec(words[at - 1] === "-c" ? `-c${word}` : word) ?? [];
    return name === undefined ? [] : [[name.replaceAll("-", "_").toLowerCase(), value]];
  });
  return [...inOptions, ...Object.entries(settings)];
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    throw new ConfigError("This account has no name. Put the database's user in the URL, or in PGUSER.");
  }
}
