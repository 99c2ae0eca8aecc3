// Drafts references for databases as if they declared no foreign keys, and compares them with the declared ones:
// npm run references -- [--empty] PATH_OR_URL...
// The keys are dropped from the schema as it is read, so the databases are not changed. --empty hides their rows too.
import { parseArgs } from "node:util";
import { withoutPassword } from "../src/address.ts";
import { keyColumnsOf } from "../src/disclosure/source-schema.ts";
import { judgeTables } from "../src/owner/draft/judge/judge-tables.ts";
import { settle } from "../src/owner/draft/judge/settle.ts";
import { referenceReport } from "../src/owner/draft/references/report.ts";
import { UnmaskedReader } from "../src/owner/unmasked-reader.ts";

const share = (part, whole) => `${part} of ${whole}${whole > 0 ? ` (${Math.round((100 * part) / whole)}%)` : ""}`;

/** Column by column, so a composite key counts once for each. A partition's keys count as its table's. */
function declaredKeys(relations) {
  const wholeOf = new Map(relations.map(({ name, partitionOf }) => [name, partitionOf]));
  const whole = (name) => (wholeOf.get(name) ? whole(wholeOf.get(name)) : name);
  return new Set(
    relations.flatMap((table) =>
      keyColumnsOf(table).map(
        (key) => `${whole(table.name)}.${key.column} -> ${whole(key.referencedTable)}.${key.referencedColumn}`,
      ),
    ),
  );
}

async function measure(address, isEmpty) {
  const reader = await UnmaskedReader.open({ address });
  const { relations } = reader.schema;
  const keyless = {
    schema: { ...reader.schema, relations: relations.map((table) => ({ ...table, foreignKeys: [] })) },
    dialect: reader.dialect,
    query: async (...request) => (isEmpty ? { rows: [] } : reader.query(...request)),
  };
  const tables = await judgeTables(keyless, () => {}).finally(() => reader.close());
  settle(tables);
  const declared = declaredKeys(relations);
  const drafted = new Map(
    referenceReport(tables).references.map((key) => [`${key.table}.${key.column} -> ${key.to}`, key]),
  );
  const undeclared = [...drafted].filter(([key]) => !declared.has(key));
  for (const [key, { doubtful }] of undeclared) console.log(`  not declared: ${key}${doubtful ? " (in doubt)" : ""}`);
  for (const key of declared) if (!drafted.has(key)) console.log(`  missed: ${key}`);
  return { declared: declared.size, drafted: drafted.size, right: drafted.size - undeclared.length };
}

function printScore(label, { declared, drafted, right }) {
  console.log(`${label}: ${share(right, drafted)} drafted keys were declared; ${share(right, declared)} came back.`);
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { empty: { type: "boolean" } } });
if (positionals.length === 0) throw new Error("Name a database that declares its foreign keys.");
const total = { declared: 0, drafted: 0, right: 0 };
for (const address of positionals) {
  const score = await measure(address, values.empty);
  printScore(address.includes("://") ? withoutPassword(address) : address, score);
  for (const count of Object.keys(total)) total[count] += score[count];
}
if (positionals.length > 1) printScore("In all", total);
