import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { printTable } from "../../cli/table.ts";
import { print } from "../../cli/terminal.ts";
import type { AuditEntry } from "../../gateway/audit-log.ts";
import type { Reply } from "../../gateway/operation.ts";
import type { QueryData } from "../../gateway/operations/query.ts";
import type { SchemaData } from "../../gateway/operations/schema.ts";
import { PRODUCT } from "../../product.ts";
import { printReply } from "../query.ts";
import { serverCommand } from "../server-command.ts";
import { finishWritesBeforeStopping } from "../signals.ts";
import { writeDemo } from "./write-demo.ts";

const INDENT = "   ";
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

export async function runDemo(folder: string | undefined): Promise<void> {
  finishWritesBeforeStopping();
  const files = writeDemo(folder);
  print(`A synthetic shop: ${files.db}`);
  print(`Its policy:       ${files.policy}`);
  print("What follows is what an assistant gets from the server, over MCP.");
  let stop = 0;
  const heading = (title: string): void => {
    print();
    print(`${++stop}. ${title}`);
  };

  const client = new Client({ ...PRODUCT, name: "demo" });
  await client.connect(new StdioClientTransport(serverCommand(files)));
  try {
    const call = async <Data>(name: string, args: Record<string, unknown>): Promise<Reply<Data>> =>
      (await client.callTool({ name, arguments: args })).structuredContent as Reply<Data>;
    heading("The schema");
    const schema = await call<SchemaData>("inspect_schema", {});
    if (schema.ok) printSchema(schema.data);
    else printReply(schema, INDENT);
    for (const [title, query] of STOPS) {
      heading(title);
      for (const line of query.split("\n")) print(`${INDENT}> ${line}`);
      printReply(await call<QueryData>("execute_safe_query", { query }), INDENT);
    }
  } finally {
    await client.close();
  }

  heading(`Every call is in the audit log, ${files.audit}`);
  const lines = readFileSync(files.audit, "utf8").trim().split("\n");
  const entries = lines.map((line): AuditEntry => JSON.parse(line));
  const rows = entries.map((entry) => [
    entry.tool,
    entry.decision,
    entry.row_count,
    entry.reason ?? entry.tables?.join(", "),
  ]);
  printTable(["tool", "decision", "rows", "tables, or the reason"], rows, INDENT);
  print();
  print(`Next: give the shop to your assistant with \`connect claude-code --policy ${files.policy}\`,`);
  print("or draft a policy for your own database with `init --db FILE`.");
}

function printSchema({ tables, restricted_tables }: SchemaData): void {
  const rows = tables.map(({ name, columns = [] }) => [
    name,
    columns.flatMap((column) => (column.masked ? [] : column.name)).join(", "),
    columns.flatMap((column) => (column.masked ? column.name : [])).join(", "),
  ]);
  printTable(["table", "public columns", "masked columns"], rows, INDENT);
  print(`${INDENT}Restricted: ${restricted_tables.join(", ")}`);
}
