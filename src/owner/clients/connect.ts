import { existsSync } from "node:fs";
import { isDatabaseUrl, withoutPassword } from "../../address.ts";
import { ConfigError } from "../../errors.ts";
import { signInOf } from "../../gateway/known-engines.ts";
import { targetOf, toSettings } from "../../gateway/settings.ts";
import { isLoopback } from "../../policy/http-settings.ts";
import { noSuchRole, readPolicy } from "../../policy/policy.ts";
import { longNameWarnings } from "../../policy/tool-names.ts";
import type { SharedOptions } from "../options.ts";
import { type ServerCommand, serverCommand } from "../server-command.ts";
import { callerOf, withGateway } from "../with-gateway.ts";
import type { ClientName } from "./client-names.ts";
import { CLIENTS, type ClientFormat } from "./clients.ts";
import { endpointOf } from "./endpoint-url.ts";
import { lastingPaths } from "./lasting-paths.ts";
import { localServer, oauthServer, type Registration, remoteServer } from "./registration.ts";
import { serverEnvironment } from "./server-environment.ts";
import { devinFolder } from "./user-files.ts";

export interface ConnectOptions extends SharedOptions {
  readonly name: string;
  readonly write?: boolean;
  readonly file?: string;
  readonly url?: string;
  readonly oauth?: boolean;
  readonly clientId?: string;
}

export async function registrationFor(clientName: ClientName, options: ConnectOptions): Promise<Registration> {
  const { name, write, file, url, oauth, clientId } = options;
  if (!/^[a-z][\w-]{0,31}$/i.test(name)) {
    throw new ConfigError("--name takes a letter, then up to 31 letters, digits, - and _.");
  }
  if (file !== undefined && !write) throw new ConfigError("--file goes with --write.");
  if (oauth && url === undefined) throw new ConfigError("--oauth goes with --url.");
  if (clientId !== undefined && !oauth) throw new ConfigError("--client-id goes with --oauth.");
  if (clientId !== undefined && !/^[!-~]+$/.test(clientId)) {
    throw new ConfigError("--client-id takes the id that the identity provider gave the client, without spaces.");
  }

  const client = formatOf(clientName, options);
  return url === undefined ? local(client, options) : remote(client, endpointOf(url), options);
}

/** Windsurf became Devin Desktop, which has another file. */
function formatOf(clientName: ClientName, { file, tell }: ConnectOptions): ClientFormat {
  if (clientName !== "windsurf" || file !== undefined || !existsSync(devinFolder())) return CLIENTS[clientName];
  tell(`Windsurf is now Devin Desktop. For an older Windsurf, add --write --file ${CLIENTS.windsurf.userFile()}.`);
  return CLIENTS.devin;
}

async function local(client: ClientFormat, options: ConnectOptions): Promise<Registration> {
  const { name, tell } = options;
  const given = toSettings(options);
  const policy = readPolicy(given.policyFile);
  const role = policy.roles.find((each) => each.name === options.role);
  if (!role) throw new ConfigError(noSuchRole(policy, options.role));
  const target = targetOf(policy, given, role);
  await tryServer(target.address, Object.keys(role.queries), options);

  // The entry says nothing of other roles' databases, or of how to sign in to them.
  const database = role.database === undefined ? given.database : undefined;
  const settings = { ...given, database, passwordCommand: target.passwordCommand };
  const { passwordCommand, policyFile, auditFile = "off", maxRows, fingerprint, env } = settings;
  const db = database && withoutPassword(database);
  const { variables: needed, values } = serverEnvironment(policy, settings, role);
  const variables = new Set(needed);
  const signIn = db && db !== database && signInOf(db);
  if (signIn) {
    if (!passwordCommand) variables.add(signIn.passwordVariable);
    const source = passwordCommand ? "--password-command" : signIn.passwordVariable;
    tell(`The database's password was left out of the URL. The server takes it from ${source}.`);
  }
  if (passwordCommand) tell(howCommandRuns(client, passwordCommand));
  if (variables.has("MCP_PSEUDONYM_KEY")) {
    tell("The pseudonym key is in MCP_PSEUDONYM_KEY. In the policy's pseudonym_key_file, every client would find it.");
  }
  const missing = [...variables].filter((variable) => client.forward || !(variable in values));
  if (missing.length > 0) tell(howToProvide(client, missing));
  // Settings from MCP_* variables become flags, since a desktop client starts with a bare environment.
  const audit = options.audit || env.MCP_AUDIT_PATH ? auditFile : undefined;
  const flags = {
    ...options,
    policy: policyFile,
    db,
    passwordCommand,
    audit,
    maxRows: maxRows?.toString(),
    fingerprint,
  };
  return localServer(client, name, lasting(serverCommand(flags), options), [...variables], values);
}

async function tryServer(address: string, queries: string[], options: ConnectOptions): Promise<void> {
  const { name, tell } = options;
  // The server takes its name to be the default. Here the real one is known.
  const forDefaultName = longNameWarnings(queries);
  const tellOthers = (message: string): void => {
    if (!forDefaultName.some((warning) => message.endsWith(warning))) tell(message);
  };
  try {
    const caller = callerOf(options);
    await withGateway({ ...options, tell: tellOthers }, caller, (gateway) => gateway.owner.admit(caller));
  } catch (error) {
    // A database server may be down just now, or take a password that only the client has.
    if (!(error instanceof ConfigError && isDatabaseUrl(address))) throw error;
    tell(`warning: the server does not start from here: ${error.message}`);
  }
  for (const warning of longNameWarnings(queries, name)) tell(`warning: ${warning}`);
}

function lasting({ command, args: [file = "", ...flags] }: ServerCommand, { tell }: ConnectOptions): ServerCommand {
  const launch = { node: command, script: file, calledAs: process.argv[1] ?? file, searchPath: process.env.PATH ?? "" };
  const { node, script, warnings } = lastingPaths(launch);
  for (const warning of warnings) tell(`warning: ${warning}`);
  return { command: node, args: [script, ...flags] };
}

function remote(client: ClientFormat, url: URL, options: ConnectOptions): Registration {
  const { name, oauth, clientId, write, file, tell, url: _, ...unused } = options;
  if (Object.keys(unused).length > 0) {
    tell("warning: with --url, the server and the credential decide the policy, role and limits. Yours are ignored.");
  }
  if (url.protocol === "http:" && !isLoopback(url.hostname)) {
    tell("warning: over http://, anyone on the network can read the token and the data.");
  }
  if (oauth) {
    const registration = oauthServer(client, name, url, clientId);
    tell(
      clientId === undefined
        ? "If the identity provider lets no client register itself, as at Cognito and Entra, add --client-id."
        : `At the identity provider, ${clientId} must be a client without a secret that allows ${client.title}'s redirect URL.`,
    );
    return registration;
  }

  // Named after the server, so that one server's token is never sent to another.
  const variable = `${name.toUpperCase().replaceAll("-", "_")}_MCP_TOKEN`;
  if (client.remote?.prompts)
    tell(`${client.title} will ask for your token. The owner makes one with \`token create\`.`);
  else {
    tell(`${variable} holds your token. The owner makes one with \`token create\`.`);
    tell(howToProvide(client, [variable]));
  }
  if (client.remote) return remoteServer(client, name, url, variable);
  const { command, args } = lasting(serverCommand({}), options);
  const relay = [...args.slice(0, 1), "relay", url.href, "--token-env", variable];
  return localServer(client, name, { command, args: relay }, [variable]);
}

function howCommandRuns({ title, expands }: ClientFormat, command: string): string {
  const expansion = expands?.test(command)
    ? ` ${title} may fill in its variables before the shell does. To prevent that, put the command in a script.`
    : "";
  return `The entry holds --password-command as written, so keep secrets out of it, and use absolute paths.${expansion}`;
}

function howToProvide({ title, forward }: ClientFormat, variables: readonly string[]): string {
  const names = variables.join(", ");
  return forward
    ? `Set ${names} in the environment that ${title} starts in. A program started from the desktop may lack the shell's.`
    : `${title} passes on no variable, so the server will lack ${names}. Add that to the entry's "env" object.`;
}
