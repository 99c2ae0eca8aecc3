import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";

export default defineConfig({
  entry: {
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    "sqlite-child": "src/engines/sqlite/child/main.ts",
    "sqlite-watchdog": "src/engines/sqlite/child/watchdog.ts",
  },
  platform: "node",
  target: "node20",
  fixedExtension: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
  // Only for the package's own build: type declarations take most of the time.
  dts: process.env.npm_lifecycle_event === "prepare" || process.env.npm_lifecycle_event === "build",
  deps: {
    // What a server loads before its first answer. Read from many small files, it would be most of start-up.
    alwaysBundle: [/^@modelcontextprotocol\/(server|node|core)/, /^(zod|yaml|commander|lru-cache|fastest-levenshtein)/],
    onlyBundle: false,
  },
  plugins: [license({ thirdParty: { output: "dist/THIRD-PARTY-LICENSES.txt" } })],
});
