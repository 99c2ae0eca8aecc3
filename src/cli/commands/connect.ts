import { Argument, type Command } from "commander";
import { CLIENT_NAMES } from "../../owner/clients/client-names.ts";
import { withExample, withSharedOptions } from "../options.ts";

export function addConnect(program: Command): void {
  const command = program
    .command("connect")
    .description("print the configuration that lets an MCP client use the server")
    .addArgument(new Argument("<client>", "the client").choices(CLIENT_NAMES))
    .option("--write", "merge it into the client's file, and leave a backup")
    .option("--file <file>", "with --write: this file, such as a project's, in place of the user's")
    .option("--name <name>", "what the client calls the server", "private-db")
    .option("--url <url>", "use a server that runs with `serve --http`")
    .option("--oauth", "with --url: sign in at the identity provider, not with a token")
    .action(async (client, options) => (await import("../../owner/clients/connect.ts")).runConnect(client, options));
  withExample(
    withSharedOptions(command),
    "connect claude-desktop --policy policy.yaml --write",
    "connect cursor --url https://db.example.com/mcp",
  );
  addRelay(program);
}

/** What `connect claude-desktop --url` has the client run. */
function addRelay(program: Command): void {
  const command = program
    .command("relay")
    .description("offer a remote server over stdio, for a client that starts only local ones")
    .argument("<url>", "a server that runs with `serve --http`")
    .option("--token-env <name>", "the environment variable that holds the token", "PRIVATE_DB_MCP_TOKEN")
    .action(async (url, { tokenEnv }) => (await import("../../owner/clients/relay.ts")).relay(url, tokenEnv));
  withExample(command, "relay https://db.example.com/mcp");
}
