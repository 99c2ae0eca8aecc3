import type { Command } from "commander";
import { type SharedOptions, withExample, withSharedOptions } from "../../options.ts";

export function addServe(program: Command): void {
  const command = program
    .command("serve", { isDefault: true })
    .description("serve the database to an MCP client (the default command)")
    .option("--http <[host:]port>", "serve signed-in callers at /mcp instead of stdio (default host: 127.0.0.1)")
    .action(async ({ http, ...options }: SharedOptions & { http?: string }) => {
      if (http === undefined) await (await import("../../serve-stdio.ts")).serveStdio(options);
      else await (await import("./http.ts")).serveHttp(http, options);
    });
  withExample(
    withSharedOptions(command),
    "serve --policy policy.yaml --db shop.db",
    "serve --policy policy.yaml --http 8080",
  );
}
