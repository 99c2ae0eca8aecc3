import { stringify as stringifyToml } from "smol-toml";
import { ConfigError } from "../../errors.ts";
import type { ServerCommand } from "../server-command.ts";
import type { ClientFormat, Entry } from "./clients.ts";

/** One server, as a client's file lists it. It holds no secret. */
export interface Registration {
  readonly client: ClientFormat;
  readonly name: string;
  readonly entry: Entry;
  readonly usesOauth?: boolean;
  /** A question that VS Code puts to its user. */
  readonly input?: Entry & { readonly id: string };
}

/** `variables` are those that the server must find in its environment. A client that passes none on gets `values`. */
export function localServer(
  client: ClientFormat,
  name: string,
  { command, args }: ServerCommand,
  variables: readonly string[],
  values: Readonly<Record<string, string>> = {},
): Registration {
  // In a shell command, a variable is meant as one.
  refuseExpandable(client, [command, ...args.filter((_, at) => args[at - 1] !== "--password-command")]);
  const forwarded = variables.length > 0 ? client.forward?.(variables) : undefined;
  const written = Object.keys(values).length > 0 ? { env: values } : undefined;
  return { client, name, entry: { ...client.stdio, command, args, ...(forwarded ?? written) } };
}

export function remoteServer(client: ClientFormat, name: string, url: URL, tokenVariable: string): Registration {
  const remote = remoteOf(client, url);
  const entry = { ...remote.at(url.href), ...remote.bearer(tokenVariable) };
  const input = { type: "promptString", id: tokenVariable, description: `Token for ${url.host}`, password: true };
  return { client, name, entry, ...(remote.prompts && { input }) };
}

/** The client signs in at the identity provider that the server names. Without `clientId`, it registers itself there. */
export function oauthServer(client: ClientFormat, name: string, url: URL, clientId?: string): Registration {
  const { at, registered } = remoteOf(client, url);
  if (clientId === undefined) return { client, name, entry: at(url.href), usesOauth: true };
  if (!registered) {
    throw new ConfigError(
      `${client.title}'s file has no key for a client id. Use a token (leave out --oauth), or update to Devin Desktop.`,
    );
  }
  refuseExpandable(client, [clientId]);
  return { client, name, entry: { ...at(url.href), ...registered(clientId) }, usesOauth: true };
}

function remoteOf(client: ClientFormat, url: URL): NonNullable<ClientFormat["remote"]> {
  if (!client.remote) {
    throw new ConfigError(
      `${client.title}'s file takes only local servers. To sign in at the identity provider, add ${url.href} under ` +
        "Settings > Connectors, with any client id under Advanced settings. To use a token, leave out --oauth.",
    );
  }
  refuseExpandable(client, [url.href]);
  return client.remote;
}

/** A whole file that lists only this server. */
export function configText({ client, name, entry, input }: Registration): string {
  const document = { ...(input && { inputs: [input] }), [client.section]: { [name]: entry } };
  return client.syntax === "json" ? JSON.stringify(document, null, 2) : stringifyToml(document).trimEnd();
}

function refuseExpandable({ expands, title }: ClientFormat, texts: readonly string[]): void {
  const misread = texts.find((text) => expands?.test(text));
  if (misread) throw new ConfigError(`${title} would read the $ in "${misread}" as a variable. Use a name without it.`);
}
