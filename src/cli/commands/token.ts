import { didYouMean } from "../../nearest-name.ts";
import type { SharedOptions } from "../../owner/options.ts";
import type { TokenOptions } from "../../owner/tokens.ts";
import type { CliCommand } from "../cli-command.ts";
import { EXIT, print, printJson, tell } from "../terminal.ts";

const CREATE_EXAMPLE = "token create --policy policy.yaml --subject acme --role tenant --var tenant=42 --expires 30d";

export function addToken(program: CliCommand): void {
  const token = program.command("token").description("manage the tokens of HTTP callers").examples(CREATE_EXAMPLE);

  token
    .command("create")
    .description("print a new token, and store its hash beside the policy")
    .requiredOption("--subject <name>", "who holds it, for the audit log and the limits")
    .option("--expires <duration>", "its lifetime, such as 90s, 15m, 12h, 30d or 4w (default: never)")
    .sharedOptions()
    .examples(CREATE_EXAMPLE)
    .action(runCreate);

  token
    .command("list")
    .description("show who holds a token")
    .option("--json", "print JSON")
    .sharedOptions()
    .examples("token list --policy policy.yaml")
    .action(runList);

  token
    .command("revoke")
    .description("end a subject's tokens; running servers notice at once")
    .requiredOption("--subject <name>", "whose tokens")
    .option("--id <id>", "only this one of them, as `token list` shows it")
    .sharedOptions()
    .examples("token revoke --policy policy.yaml --subject acme")
    .action(runRevoke);
}

async function runCreate(options: TokenOptions): Promise<void> {
  const { createToken } = await import("../../owner/tokens.ts");
  const { token, id, subject, expires_at } = await createToken(options);
  print(token);
  const lifetime = expires_at ? `expires at ${expires_at}` : "does not expire";
  tell(`Made token ${id} for ${subject}. It ${lifetime}, and cannot be shown again.`);
}

async function runList(options: SharedOptions & { json?: boolean }): Promise<void> {
  const tokens = (await import("../../owner/tokens.ts")).listTokens(options);
  if (options.json) return printJson(tokens);
  if (tokens.length === 0)
    return tell("There are no tokens. Make one with: private-db-mcp token create --subject NAME");
  const rows = tokens.map(({ id, subject, role, variables, created_at, expires_at, expired }) => {
    const values = Object.entries(variables).map((pair) => pair.join("="));
    const expiry = `${expires_at ?? "never"}${expired ? " (expired)" : ""}`;
    return [id, subject, role ?? "(top level)", values.join(" "), created_at, expiry];
  });
  (await import("../table.ts")).printTable(["id", "subject", "role", "variables", "created", "expires"], rows);
}

async function runRevoke(options: TokenOptions): Promise<void> {
  const { listTokens, revokeTokens } = await import("../../owner/tokens.ts");
  const { subject, id } = options;
  const count = await revokeTokens(options);
  if (count > 0) return tell(`Revoked ${count} token${count === 1 ? "" : "s"} of ${subject}.`);
  const holders = listTokens(options).map((token) => token.subject);
  const missing = id === undefined ? `token.${didYouMean(subject, holders)}` : `token ${id}.`;
  tell(`Nothing was revoked: ${subject} has no ${missing}`);
  process.exitCode = EXIT.failed;
}
