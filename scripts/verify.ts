// Runs every check, with warnings as errors, and writes the result and the environment to reports/.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { environment } from "./environment.ts";

const CHECKS = {
  lint: "npm run lint",
  types: "npm run typecheck",
  build: "npm run build -- --fail-on-warn",
  tests: "npm run test:all -- --reporter=default --reporter=json --outputFile.json=reports/tests.json",
  package: "npx tsx scripts/check-package.ts",
};

mkdirSync("reports", { recursive: true });
const checks = Object.entries(CHECKS).map(([name, command]) => {
  const startedAt = performance.now();
  const { status } = spawnSync(command, { shell: true, stdio: "inherit" });
  return { name, command, passed: status === 0, seconds: Math.round((performance.now() - startedAt) / 1000) };
});
const passed = checks.every((check) => check.passed);
const commit = spawnSync("git", ["describe", "--always", "--dirty"], { encoding: "utf8" }).stdout?.trim();
writeFileSync("reports/verify.json", JSON.stringify({ passed, commit, environment: environment(), checks }, null, 2));
console.table(checks, ["name", "passed", "seconds"]);
process.exitCode = passed ? 0 : 1;
