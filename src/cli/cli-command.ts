import { Command, InvalidArgumentError, Option } from "commander";
import { refuseUnset } from "../gateway/unset-variables.ts";
import { PRODUCT } from "../product.ts";
import { tell } from "./terminal.ts";

/** Commander's command, with what this program's commands have in common. */
export class CliCommand extends Command {
  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  /** Gives the action its `SharedOptions`: these flags, and `tell`. */
  sharedOptions(): this {
    return this.setOptionValue("tell", tell)
      .option(
        "--db <path-or-url>",
        "SQLite file, or postgres://, mysql:// or trino:// URL (MCP_DB_PATH; else the policy's top-level one)",
      )
      .option("--password-command <command>", "prints the database's password; run for each new connection")
      .option("--policy <file>", "the policy, in YAML or JSON (MCP_POLICY_PATH)")
      .option("--max-rows <n>", "overrides limits.max_rows (MCP_MAX_ROWS)")
      .option(
        "--fingerprint <hex>",
        "overrides the policy's pin, which covers structure only (MCP_EXPECTED_FINGERPRINT)",
      )
      .addOption(new Option("--toolset <name>", "the tools to offer").choices(["standard", "basic", "all"]))
      .option("--audit <file|off>", "the audit log (MCP_AUDIT_PATH; default: audit.log beside the policy)")
      .option("--role <name>", "the policy's role to act as", roleName)
      .option("--var <name=value>", "a value for a row filter's variable; repeatable", addVariable);
  }

  /** Each example is what follows the program's name. */
  examples(...examples: string[]): this {
    const lines = examples.map((example) => `  ${PRODUCT.name} ${example}`);
    return this.addHelpText("after", `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.join("\n")}`);
  }
}

/** Parses a flag that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

function roleName(written: string): string {
  refuseUnset("--role", written);
  return written;
}

function addVariable(written: string, earlier: Record<string, string> = {}): Record<string, string> {
  refuseUnset("--var", written);
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(written) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} was given twice.`);
  refuseUnset(`--var ${name}`, value);
  return { ...earlier, [name]: value };
}
