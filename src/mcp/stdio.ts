import { PassThrough } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { createServer, type ServerOptions } from "./server.ts";

const LONGEST_LINE_BYTES = 8 * 1024 * 1024;
const LAST_ANSWERS_MS = 3000;
const NEWLINE = 0x0a;
const TOO_LONG = { code: -32600, message: "The message is longer than the limit of 8 MiB." };

/**
 * Serves until the input ends or the client is gone. The SDK reads a copy of stdin. On stdin itself, it would drop the
 * calls in flight at the end of input, shut down on one long line, and keep reading while no one takes its replies.
 */
export async function serveOverStdio(options: ServerOptions): Promise<void> {
  const { stdin, stdout } = process;
  const input = new PassThrough();
  // The SDK adds two listeners for each reply that waits for the pipe.
  const transport = new StdioServerTransport(input, stdout.setMaxListeners(0));
  const connection = serveStdio(() => createServer(options), { transport });

  let lineBytes = 0;
  stdin.on("data", (chunk: Buffer) => {
    const wasTooLong = lineBytes > LONGEST_LINE_BYTES;
    const lastEnd = chunk.lastIndexOf(NEWLINE);
    lineBytes = lastEnd < 0 ? lineBytes + chunk.length : chunk.length - lastEnd - 1;
    if (!wasTooLong) input.write(chunk);
    else if (lastEnd >= 0) {
      // The SDK has only the start of the long line. That is not JSON, so it skips it.
      stdout.write(`${JSON.stringify({ jsonrpc: "2.0", error: TOO_LONG })}\n`);
      input.write(chunk.subarray(chunk.indexOf(NEWLINE)));
    }
    if (stdout.writableLength > LONGEST_LINE_BYTES) stdin.pause();
  });
  stdout.on("drain", () => stdin.resume());

  await new Promise((resolve) => {
    stdin.on("end", resolve).on("error", resolve);
    stdout.on("error", resolve);
    // Not `once`: a second signal would end the process before the calls in flight have their audit lines.
    process.on("SIGINT", resolve).on("SIGTERM", resolve);
  });
  stdin.destroy();
  // `beforeExit` comes once the last reply is written, since an idle engine does not keep the process alive.
  const isIdle = new Promise((resolve) => process.once("beforeExit", resolve));
  await Promise.race([isIdle, setTimeout(LAST_ANSWERS_MS, undefined, { ref: false })]);
  await connection.close();
}
