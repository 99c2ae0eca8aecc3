import type { SharedOptions } from "../../../owner/options.ts";
import { callerOf, withGateway } from "../../../owner/with-gateway.ts";

export async function serveStdio(options: SharedOptions): Promise<void> {
  // Loads while the engine starts and reads the schema.
  const loading = new Promise((resolve) => setImmediate(resolve)).then(() => import("../../../mcp/stdio.ts"));
  const caller = callerOf(options);
  await withGateway(options, caller, async (gateway) => {
    const { dialect } = await gateway.owner.admit(caller);
    await (await loading).serveOverStdio({ gateway, caller, dialect, toolset: options.toolset });
  });
}
