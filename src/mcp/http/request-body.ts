import type { IncomingMessage } from "node:http";
import { Rejection } from "./rejection.ts";

/** The body as JSON. Undefined if it is not JSON, which the SDK then says in the protocol's terms. */
export async function readJsonBody(request: IncomingMessage, limit: number, subject: string): Promise<unknown> {
  const tooLarge = (): Rejection =>
    new Rejection(413, `The request is larger than the limit of ${limit} bytes.`, { subject });
  if (Number(request.headers["content-length"]) > limit) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  // Destroying the request would take the socket, and so the refusal, with it.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    return undefined;
  }
}
