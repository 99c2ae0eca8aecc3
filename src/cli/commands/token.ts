import type { Command } from "commander";
import { withExample, withSharedOptions } from "../options.ts";

const CREATE_EXAMPLE = "token create --policy policy.yaml --subject acme --role tenant --var tenant=42 --expires 30d";

export function addToken(program: Command): void {
  const token = program.command("token").description("manage the tokens of HTTP callers");
  withExample(token, CREATE_EXAMPLE);

  const create = token
    .command("create")
    .description("print a new token, and store its hash beside the policy")
    .requiredOption("--subject <name>", "who holds it, for the audit log and the limits")
    .option("--expires <duration>", "its lifetime, such as 90s, 15m, 12h, 30d or 4w (default: never)")
    .action(async (options) => (await import("../../owner/tokens.ts")).createToken(options));
  withExample(withSharedOptions(create), CREATE_EXAMPLE);

  const list = token
    .command("list")
    .description("show who holds a token")
    .option("--json", "print JSON")
    .action(async (options) => (await import("../../owner/tokens.ts")).listTokens(options));
  withExample(withSharedOptions(list), "token list --policy policy.yaml");

  const revoke = token
    .command("revoke")
    .description("end a subject's tokens; running servers notice at once")
    .requiredOption("--subject <name>", "whose tokens")
    .option("--id <id>", "only this one of them, as `token list` shows it")
    .action(async (options) => (await import("../../owner/tokens.ts")).revokeTokens(options));
  withExample(withSharedOptions(revoke), "token revoke --policy policy.yaml --subject acme");
}
