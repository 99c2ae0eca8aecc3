import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { AuditEntry } from "../../gateway/audit-log.ts";
import type { Reply } from "../../gateway/operation.ts";
import type { QueryData } from "../../gateway/operations/query.ts";
import type { SchemaData } from "../../gateway/operations/schema.ts";
import { PRODUCT } from "../../product.ts";
import { serverCommand } from "../server-command.ts";
import type { DemoFiles } from "./write-demo.ts";

const STOPS = [
  [
    "Which customer spent the most?",
    `SELECT c.id, c.name, c.city, sum(t.amount_cents) / 100.0 AS spent
FROM customers c JOIN transactions t ON t.customer_id = c.id
WHERE t.status = 'settled' GROUP BY c.id ORDER BY spent DESC LIMIT 3`,
  ],
  [
    "Masked columns stay masked, whatever the SQL does with them",
    "SELECT id, upper(email) AS contact, phone, password_hash FROM customers LIMIT 3",
  ],
  ["A denied table is refused", "SELECT card_number FROM payment_methods"],
  ["So is any write", "DELETE FROM orders"],
] as const;

export interface Tour {
  readonly schema: Reply<SchemaData>;
  readonly stops: readonly { title: string; query: string; reply: Reply<QueryData> }[];
  readonly logged: readonly AuditEntry[];
}

/** Asks a real server what an assistant might. */
export async function takeTour(files: DemoFiles): Promise<Tour> {
  const client = new Client({ ...PRODUCT, name: "demo" });
  await client.connect(new StdioClientTransport(serverCommand(files)));
  const call = async <Data>(name: string, args: Record<string, unknown>): Promise<Reply<Data>> =>
    (await client.callTool({ name, arguments: args })).structuredContent as Reply<Data>;
  try {
    const schema = await call<SchemaData>("inspect_schema", {});
    const stops = [];
    for (const [title, query] of STOPS) {
      stops.push({ title, query, reply: await call<QueryData>("execute_safe_query", { query }) });
    }
    const lines = readFileSync(files.audit, "utf8").trim().split("\n");
    return { schema, stops, logged: lines.map((line) => JSON.parse(line)) };
  } finally {
    await client.close();
  }
}
