import { ConfigError } from "../../../errors.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import type { CliCommand } from "../../cli-command.ts";

export function addServe(program: CliCommand): void {
  program
    .command("serve", { isDefault: true })
    .description("serve the database to an MCP client (the default command)")
    .option("--http <[host:]port>", "serve signed-in callers at /mcp instead of stdio (default host: 127.0.0.1)")
    .option("--metrics <[host:]port>", "with --http, serve Prometheus metrics at /metrics (default host: 127.0.0.1)")
    .sharedOptions()
    .examples("serve --policy policy.yaml --db shop.db", "serve --policy policy.yaml --http 8080 --metrics 9464")
    .action(async ({ http, metrics, ...options }: SharedOptions & { http?: string; metrics?: string }) => {
      if (http === undefined && metrics !== undefined) {
        throw new ConfigError("--metrics needs --http, as in: serve --http 8080 --metrics 9464");
      }
      if (http === undefined) await (await import("./serve-stdio.ts")).serveStdio(options);
      else await (await import("./serve-http.ts")).serveHttp({ http, metrics }, options);
      // A client that stopped reading, or is still connected after a second signal, would keep the process alive.
      process.exit();
    });
}
