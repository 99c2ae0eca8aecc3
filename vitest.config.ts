import { defineConfig } from "vitest/config";

const ON_TRINO = ["test/engines/trino/on-cluster/**/*.test.ts", "test/fuzz/trino.test.ts"];
// Generous: no test measures time, and most start real processes.
const timeouts = (milliseconds: number) => ({ testTimeout: milliseconds, hookTimeout: milliseconds });

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: ON_TRINO,
          maxWorkers: "100%",
          ...timeouts(120_000),
        },
      },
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
