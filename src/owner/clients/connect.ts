import { isDatabaseUrl, withoutPassword } from "../../address.ts";
import { ConfigError } from "../../errors.ts";
import { signInOf } from "../../gateway/known-engines.ts";
import { databaseOf, ENVIRONMENT_VARIABLE, type Settings, toSettings } from "../../gateway/settings.ts";
import { isLoopback } from "../../policy/http-settings.ts";
import { type Policy, readPolicy } from "../../policy/policy.ts";
import { hasPseudonyms } from "../../policy/role.ts";
import type { SharedOptions } from "../options.ts";
import { serverCommand } from "../server-command.ts";
import { callerOf, withGateway } from "../with-gateway.ts";
import type { ClientName } from "./client-names.ts";
import { CLIENTS, type ClientFormat } from "./clients.ts";
import { endpointOf } from "./endpoint-url.ts";
import { localServer, type Registration, remoteServer } from "./registration.ts";

export interface ConnectOptions extends SharedOptions {
  readonly name: string;
  readonly write?: boolean;
  readonly file?: string;
  readonly url?: string;
  readonly oauth?: boolean;
}

export async function registrationFor(clientName: ClientName, options: ConnectOptions): Promise<Registration> {
  const { name, write, file, url, oauth } = options;
  if (!/^[a-z][\w-]{0,31}$/i.test(name)) {
    throw new ConfigError("--name takes a letter, then up to 31 letters, digits, - and _.");
  }
  if (file !== undefined && !write) throw new ConfigError("--file goes with --write.");
  if (oauth && url === undefined) throw new ConfigError("--oauth goes with --url.");

  const client = CLIENTS[clientName];
  return url === undefined ? local(client, options) : remote(client, endpointOf(url), options);
}

async function local(client: ClientFormat, options: ConnectOptions): Promise<Registration> {
  const { tell } = options;
  const settings = toSettings(options);
  const { database, policyFile, auditFile = "off", maxRows, fingerprint, env } = settings;
  const policy = readPolicy(policyFile);
  const db = database && withoutPassword(database);
  try {
    const caller = callerOf(options);
    await withGateway(options, caller, (gateway) => gateway.owner.admit(caller));
  } catch (error) {
    // A database server may be down just now, or take a password that only the client has.
    if (!(error instanceof ConfigError && isDatabaseUrl(databaseOf(policy, settings)))) throw error;
    tell(`warning: the server does not start from here: ${error.message}`);
  }

  const variables = new Set(neededVariables(policy, settings, options.role));
  const signIn = db && db !== database && signInOf(db);
  if (signIn) {
    variables.add(signIn.passwordVariable);
    tell(`The database's password was left out of the URL. The server takes it from ${signIn.passwordVariable}.`);
  }
  if (variables.has("MCP_PSEUDONYM_KEY")) {
    tell("The pseudonym key is in MCP_PSEUDONYM_KEY. In the policy's pseudonym_key_file, every client would find it.");
  }
  if (variables.size > 0) tell(howToProvide(client, [...variables]));
  // Settings from MCP_* variables become flags, since a desktop client starts with a bare environment.
  const audit = options.audit || env.MCP_AUDIT_PATH ? auditFile : undefined;
  const flags = { ...options, policy: policyFile, db, audit, maxRows: maxRows?.toString(), fingerprint };
  return localServer(client, options.name, serverCommand(flags), [...variables]);
}

function remote(client: ClientFormat, url: URL, options: ConnectOptions): Registration {
  const { name, oauth, write, file, tell, url: _, ...unused } = options;
  if (Object.keys(unused).length > 0) {
    tell("warning: with --url, the server and the credential decide the policy, role and limits. Yours are ignored.");
  }
  if (url.protocol === "http:" && !isLoopback(url.hostname)) {
    tell("warning: over http://, anyone on the network can read the token and the data.");
  }
  if (oauth) return remoteServer(client, name, url);

  // Named after the server, so that one server's token is never sent to another.
  const variable = `${name.toUpperCase().replaceAll("-", "_")}_MCP_TOKEN`;
  if (client.remote?.prompts)
    tell(`${client.title} will ask for your token. The owner makes one with \`token create\`.`);
  else {
    tell(`${variable} holds your token. The owner makes one with \`token create\`.`);
    tell(howToProvide(client, [variable]));
  }
  if (client.remote) return remoteServer(client, name, url, variable);
  const { command, args } = serverCommand({});
  const relay = [...args.slice(0, 1), "relay", url.href, "--token-env", variable];
  return localServer(client, name, { command, args: relay }, [variable]);
}

/** The environment variables that the server relies on here, and that no flag can stand in for. */
function neededVariables(policy: Policy, settings: Settings, roleName: string | undefined): string[] {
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

function howToProvide({ title, forward }: ClientFormat, variables: readonly string[]): string {
  const names = variables.join(", ");
  return forward
    ? `Set ${names} in the environment that ${title} starts in. A program started from the desktop may lack the shell's.`
    : `${title} passes on no variable, so the server will lack ${names}. Add an "env" object to the entry for that.`;
}
