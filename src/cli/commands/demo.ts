import type { CliCommand } from "../cli-command.ts";
import { print } from "../terminal.ts";

const INDENT = "   ";

export function addDemo(program: CliCommand): void {
  program
    .command("demo")
    .description("make a synthetic shop and its policy, and take a tour as an assistant would")
    .argument("[folder]", "where to put them (default: a new temporary folder)")
    .examples("demo ./shop")
    .action(runDemo);
}

async function runDemo(folder: string | undefined): Promise<void> {
  const { printReply } = await import("../reply.ts");
  const { printTable } = await import("../table.ts");
  const { takeTour } = await import("../../owner/demo/tour.ts");
  const { writeDemo } = await import("../../owner/demo/write-demo.ts");
  (await import("../../owner/signals.ts")).finishWritesBeforeStopping();
  const files = writeDemo(folder);
  print(`A synthetic shop: ${files.db}`);
  print(`Its policy:       ${files.policy}`);
  print("What follows is what an assistant gets from the server, over MCP.");
  const { schema, stops, logged } = await takeTour(files);
  let number = 0;
  const heading = (title: string): void => {
    number++;
    print();
    print(`${number}. ${title}`);
  };

  heading("The schema");
  if (schema.ok) {
    const rows = schema.data.tables.map(({ name, columns = [] }) => [
      name,
      columns.flatMap((column) => (column.masked ? [] : column.name)).join(", "),
      columns.flatMap((column) => (column.masked ? column.name : [])).join(", "),
    ]);
    printTable(["table", "public columns", "masked columns"], rows, INDENT);
    print(`${INDENT}Restricted: ${schema.data.restricted_tables.join(", ")}`);
  } else printReply(schema, INDENT);
  for (const { title, request, reply } of stops) {
    heading(title);
    for (const line of request.split("\n")) print(`${INDENT}> ${line}`);
    printReply(reply, INDENT);
  }
  heading(`Every call is in the audit log, ${files.audit}`);
  const rows = logged.map((call) => [call.tool, call.decision, call.row_count, call.reason ?? call.tables?.join(", ")]);
  printTable(["tool", "decision", "rows", "tables, or the reason"], rows, INDENT);
  print();
  print(`Next: give the shop to your assistant with \`connect claude-code --policy ${files.policy}\`,`);
  print("or draft a policy for your own database with `init --db FILE`.");
}
