import { resolve } from "node:path";
import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";

const shared = {
  platform: "node",
  target: "node20",
  fixedExtension: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
  deps: {
    // What a server loads before its first answer. Read from many small files, it would be most of start-up.
    alwaysBundle: [/^@modelcontextprotocol\/(server|core)/, /^(zod|yaml|commander|lru-cache|fastest-levenshtein)/],
    onlyBundle: false,
  },
} as const;

/** One CommonJS file each: that starts sooner, and a query process is started again after every timeout. */
const alone = (name: string, file: string) => ({ ...shared, entry: { [name]: file }, format: "cjs", dts: false });

export default defineConfig([
  {
    ...shared,
    entry: { cli: "src/cli/main.ts", index: "src/index.ts" },
    alias: { "@modelcontextprotocol/server/_shims": resolve("src/mcp/sdk-shims.ts") },
    // Only for the package's own build: type declarations take most of the time.
    dts: process.env.npm_lifecycle_event === "prepare" || process.env.npm_lifecycle_event === "build",
    plugins: [license({ thirdParty: { output: "dist/THIRD-PARTY-LICENSES.txt" } })],
  },
  alone("sqlite-child", "src/engines/sqlite/child/main.ts"),
  alone("sqlite-watchdog", "src/engines/sqlite/child/watchdog.ts"),
]);
