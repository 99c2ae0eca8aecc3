import type { Command } from "commander";
import { type SharedOptions, withExample, withSharedOptions } from "../options.ts";

export function addServe(program: Command): void {
  const command = program
    .command("serve", { isDefault: true })
    .description("serve the database to an MCP client (the default command)")
    .action(async (options: SharedOptions) => (await import("../serve-stdio.ts")).serveStdio(options));
  withExample(withSharedOptions(command), "serve --policy policy.yaml --db shop.db");
}
