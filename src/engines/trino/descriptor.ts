import type { Descriptor } from "../engine.ts";

export const trino: Descriptor = {
  addresses: "a trino:// URL",
  owns: (address) => /^trino:\/\//i.test(address),
  signIn: (address) => ({
    environment: /^TRINO_(PASSWORD|TOKEN)$/,
    passwordVariable: /[?&]auth=bearer(&|$)/i.test(address) ? "TRINO_TOKEN" : "TRINO_PASSWORD",
  }),
  loadDialect: async () => (await import("./dialect.ts")).trinoDialect,
  open: async (target) => new (await import("./trino-engine.ts")).TrinoEngine(target),
};
