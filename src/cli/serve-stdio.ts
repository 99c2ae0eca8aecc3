import { callerOf, withGateway } from "../owner/with-gateway.ts";
import type { SharedOptions } from "./options.ts";

export async function serveStdio(options: SharedOptions): Promise<void> {
  // Loads while the engine starts and reads the schema.
  const loading = new Promise((resolve) => setImmediate(resolve)).then(() => import("../mcp/stdio.ts"));
  const caller = callerOf(options);
  await withGateway(options, caller, async (gateway) => {
    await gateway.admit(caller);
    const { dialect } = (await gateway.enforcer()).engine;
    await (await loading).serveOverStdio({ gateway, caller, dialect, toolset: options.toolset });
  });
  // A client that stopped reading leaves replies in the pipe, which would keep the process alive.
  process.exit();
}
