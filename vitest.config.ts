import { defineConfig } from "vitest/config";

// `npm test` runs the project "quick", and `npm run test:all` all three.

const ON_TRINO = ["test/engines/trino/on-cluster/**/*.test.ts", "test/fuzz/trino.test.ts"];
/** Most of these start a database server, or the command many times. A few of each server's suites stay in "quick". */
const SLOW = [
  "test/engines/mysql/!(values)",
  "test/engines/postgres/!(answers|guard|parameters|row-order)",
  "test/engines/sqlite/{full-text,letting-go,other-user}",
  "test/cli/{databases,everyday-questions,prove,prove-masks,prove-summaries,prove-postgres/*,reveal,serve}",
  "test/faults/interrupted",
  "test/fuzz/{columns-read,mysql,postgres}",
  "test/gateway/{databases,schema-search,waiting}",
  "test/mcp/http/{metrics,readiness,tenants,tokens}",
  "test/owner/{ask,audit-verify,check,connect,diff/command,diff/gains,init-*,mysql,postgres,relay,report*,role-notes,scan/scan}",
].map((files) => `${files}.test.ts`);
// Generous: no test measures time, and most start real processes.
const timeouts = (milliseconds: number) => ({ testTimeout: milliseconds, hookTimeout: milliseconds });
const inParallel = { maxWorkers: "100%", ...timeouts(120_000) };

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    projects: [
      { test: { name: "quick", include: ["test/**/*.test.ts"], exclude: [...SLOW, ...ON_TRINO], ...inParallel } },
      { test: { name: "slow", include: SLOW, ...inParallel } },
      // After the others, and one file at a time: they share a cluster, and one of them kills its worker.
      {
        test: {
          name: "trino",
          include: ON_TRINO,
          globalSetup: "test/support/start-trino.ts",
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          ...timeouts(600_000),
        },
      },
    ],
  },
});
