import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { AuditEntry } from "../../gateway/audit/log.ts";
import type { Reply } from "../../gateway/operation.ts";
import type { QueryData } from "../../gateway/operations/query.ts";
import type { SchemaData } from "../../gateway/operations/schema.ts";
import { PRODUCT } from "../../product.ts";
import { serverCommand } from "../server-command.ts";
import { AN_ADDRESS } from "./shop.ts";
import type { DemoFiles } from "./write-demo.ts";

interface Stop {
  readonly title: string;
  readonly tool: string;
  readonly args: Readonly<Record<string, string>>;
}

const withSql = (title: string, query: string): Stop => ({ title, tool: "execute_safe_query", args: { query } });

const STOPS: readonly Stop[] = [
  withSql(
    "Which customer spent the most?",
    `SELECT c.id, c.name, c.city, sum(t.amount_cents) / 100.0 AS spent
FROM customers c JOIN transactions t ON t.customer_id = c.id
WHERE t.status = 'settled' GROUP BY c.id ORDER BY spent DESC LIMIT 3`,
  ),
  withSql(
    "Masked columns stay masked, whatever the SQL does with them",
    "SELECT id, upper(email) AS contact, phone, password_hash FROM customers LIMIT 3",
  ),
  withSql(
    "Salaries are hidden, but a summary has their average, except for the one person in Legal",
    "SELECT department, people, round(average_salary) AS average FROM pay_by_department",
  ),
  {
    title: "Addresses are hidden, but a look-up finds who wrote from one, in any letter case",
    tool: "tickets_from",
    args: { address: AN_ADDRESS },
  },
  withSql("A denied table is refused", "SELECT card_number FROM payment_methods"),
  withSql("So is any write", "DELETE FROM orders"),
];

export interface Tour {
  readonly schema: Reply<SchemaData>;
  readonly stops: readonly { title: string; request: string; reply: Reply<QueryData> }[];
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
    for (const { title, tool, args } of STOPS) {
      const request = args.query ?? `${tool} ${JSON.stringify(args)}`;
      stops.push({ title, request, reply: await call<QueryData>(tool, args) });
    }
    const lines = readFileSync(files.audit, "utf8").trim().split("\n");
    return { schema, stops, logged: lines.map((line) => JSON.parse(line)) };
  } finally {
    await client.close();
  }
}
