import { stringify as stringifyToml } from "smol-toml";
import { ConfigError } from "../../errors.ts";
import type { ServerCommand } from "../server-command.ts";
import type { ClientFormat, Entry } from "./clients.ts";

/** One server, as a client's file lists it. It holds no secret. */
export interface Registration {
  readonly client: ClientFormat;
  readonly name: string;
  readonly entry: Entry;
  /** A question that VS Code puts to its user. */
  readonly input?: Entry & { readonly id: string };
}

/** `variables` are those that the server must find in its environment. */
export function localServer(
  client: ClientFormat,
  name: string,
  { command, args }: ServerCommand,
  variables: readonly string[],
): Registration {
  refuseExpandable(client, [command, ...args]);
  const forwarded = variables.length > 0 ? client.forward?.(variables) : undefined;
  return { client, name, entry: { ...client.stdio, command, args, ...forwarded } };
}

/** Without `tokenVariable`, the client signs in at the identity provider that the server names. */
export function remoteServer(client: ClientFormat, name: string, url: URL, tokenVariable?: string): Registration {
  const { remote, title } = client;
  if (!remote) {
    throw new ConfigError(
      `${title}'s file takes only local servers. To sign in at the identity provider, add ${url.href} under ` +
        "Settings > Connectors. To use a token, leave out --oauth.",
    );
  }
  refuseExpandable(client, [url.href]);
  if (tokenVariable === undefined) return { client, name, entry: remote.at(url.href) };
  const entry = { ...remote.at(url.href), ...remote.bearer(tokenVariable) };
  const input = { type: "promptString", id: tokenVariable, description: `Token for ${url.host}`, password: true };
  return { client, name, entry, ...(remote.prompts && { input }) };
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
