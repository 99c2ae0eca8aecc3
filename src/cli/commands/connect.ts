import { resolve } from "node:path";
import { Argument } from "commander";
import { CLIENT_NAMES, type ClientName } from "../../owner/clients/client-names.ts";
import type { ConnectOptions } from "../../owner/clients/connect.ts";
import { DEFAULT_SERVER_NAME } from "../../policy/tool-names.ts";
import type { CliCommand } from "../cli-command.ts";
import { print, tell } from "../terminal.ts";

export function addConnect(program: CliCommand): void {
  program
    .command("connect")
    .description("print the configuration that lets an MCP client use the server")
    .addArgument(new Argument("<client>", "the client").choices(CLIENT_NAMES))
    .option("--write", "merge it into the client's file, and leave a backup")
    .option("--file <file>", "with --write: this file, such as a project's, in place of the user's")
    .option("--name <name>", "what the client calls the server", DEFAULT_SERVER_NAME)
    .option("--url <url>", "use a server that runs with `serve --http`")
    .option("--oauth", "with --url: sign in at the identity provider, not with a token")
    .option("--client-id <id>", "with --oauth: the client's id at a provider where it cannot register itself")
    .sharedOptions()
    .examples("connect claude-desktop --policy policy.yaml --write", "connect cursor --url https://db.example.com/mcp")
    .action(runConnect);
  addRelay(program);
}

async function runConnect(clientName: ClientName, options: ConnectOptions): Promise<void> {
  const { registrationFor } = await import("../../owner/clients/connect.ts");
  const { configText } = await import("../../owner/clients/registration.ts");
  const { writeConfig } = await import("../../owner/clients/write-config.ts");
  const registration = await registrationFor(clientName, options);
  for (const line of configText(registration).split("\n")) print(line);

  const { client, name } = registration;
  const target = resolve(options.file ?? client.userFile());
  if (!options.write) return tell(`Put this in ${target}, or add --write to have it merged in.`);
  const written = writeConfig(target, registration);
  if (written.kind === "unchanged") return tell(`${target} has this already.`);
  const backup = written.kind === "merged" ? ` The earlier file is ${written.backup}.` : "";
  tell(`Wrote ${name} to ${target}.${backup} Restart ${client.title} to use it.`);
}

/** What `connect claude-desktop --url` has the client run. */
function addRelay(program: CliCommand): void {
  program
    .command("relay")
    .description("offer a remote server over stdio, for a client that starts only local ones")
    .argument("<url>", "a server that runs with `serve --http`")
    .option("--token-env <name>", "the environment variable that holds the token", "PRIVATE_DB_MCP_TOKEN")
    .examples("relay https://db.example.com/mcp")
    .action(async (url, { tokenEnv }) => (await import("../../owner/clients/relay.ts")).relay(url, tokenEnv));
}
