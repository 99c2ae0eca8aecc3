import { type DisclosedColumn, type DisclosedTable, ownerSqlOf, type Summary } from "../../disclosure/disclosure.ts";
import type { SourceRelation, SourceSchema } from "../../disclosure/source-schema.ts";
import { storedBehind } from "../../disclosure/summary-reads.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { isWord } from "../../sql/tokens.ts";

// How `prove` makes a twin that agrees with the original on a summary's rows. It works out the small groups on its own:
// with the guard's SQL, a fault there would go unnoticed.

interface SummaryChange {
  /** What it changes, for the owner. */
  readonly place: string;
  readonly sql: string;
  readonly removesRows: boolean;
}

/** An alias that should clash with none of the owner's names. */
const GROUP = "private_db_mcp_group";

/** For a disclosure that has a summary and nothing else. `embed` writes the owner's SQL. `untouched` gives the reasons too. */
export function summaryChanges(
  { name, summary }: DisclosedTable,
  schema: SourceSchema,
  dialect: Dialect,
  embed: (ownerSql: string) => string,
): { changes: SummaryChange[]; untouched: string[] } {
  const { input, by, person, isRowPerson, minGroup, measures } = summary as Summary;
  const { kind, columns: stored } = schema.relations.find((each) => each.name === input.name) as SourceRelation;
  const none = (reason: string) => ({ changes: [], untouched: [`the minimum of ${name} (${reason})`] });
  if (kind !== "table") return none(`${input.name} is no ordinary table`);
  const ownerSql = ownerSqlOf(input).map(({ sql }) => sql);
  if (ownerSql.some((sql) => mayReadAgain(sql, input, schema, dialect)))
    return none(`its own SQL may read ${input.name} again`);

  const sqlOf = ({ name, computed }: DisclosedColumn): string => (computed ? embed(computed) : dialect.quoteName(name));
  const visible = input.rows === undefined ? "1 = 1" : `(${embed(input.rows)} IS TRUE)`;
  const groups = by.map(({ column }) => sqlOf(column));
  const persons = isRowPerson ? "1" : person.map(({ column }) => sqlOf(column)).join();
  const isInGroupOfFew = (counts: string): string => {
    const count = `count(${isRowPerson ? "" : "DISTINCT "}CASE WHEN ${counts} THEN ${persons} END)`;
    const outputs = [...groups.map((sql, at) => `${sql} AS ${GROUP}${at}`), `${count} AS ${GROUP}_size`];
    const grouping = groups.length > 0 ? `GROUP BY ${groups.map((_, at) => at + 1)}` : "";
    const conditions = groups.map((sql, at) => `AND ${GROUP}${at} IS NOT DISTINCT FROM ${sql}`).join(" ");
    const sizes = `SELECT ${outputs} FROM ${input.sqlName} WHERE ${visible} ${grouping}`;
    return `EXISTS (SELECT 1 FROM (${sizes}) AS ${GROUP} WHERE ${GROUP}_size < ${minGroup} ${conditions})`;
  };

  const decisive = [
    ...[...by, ...person].flatMap(({ column }) => storedBehind(column, stored, dialect)),
    ...ownerSql.flatMap((computed) => storedBehind({ name: "", computed }, stored, dialect)),
    ...input.columns.flatMap(({ generatedFrom = [] }) => generatedFrom),
  ];
  // Where every row has a value, a measure's minimum is the group's.
  const mayLackValues = measures.flatMap(({ name, column }) => (column?.nullable ? { name, column } : []));
  const canBeCleared = ({ column }: { column: DisclosedColumn }): boolean =>
    !column.computed && !column.generatedFrom && !decisive.includes(column.name);
  const measured = mayLackValues.filter(canBeCleared).map(({ column }) => column.name);
  const untouched = mayLackValues
    .filter((each) => !canBeCleared(each))
    .map((each) => `the minimum of ${name}.${each.name} (its values are computed, or decide more than this measure)`);
  const changes = [
    {
      place: `rows of ${input.name} that ${name} leaves out`,
      sql: `DELETE FROM ${input.sqlName} WHERE NOT ${visible} OR ${isInGroupOfFew("1 = 1")}`,
      removesRows: true,
    },
    ...[...new Set(measured)].map((column) => {
      const hasValue = `${dialect.quoteName(column)} IS NOT NULL`;
      return {
        place: `${input.name}.${column} where ${name} has too few values`,
        sql: `UPDATE ${input.sqlName} SET ${dialect.quoteName(column)} = NULL WHERE ${hasValue} AND ${isInGroupOfFew(hasValue)}`,
        removesRows: false,
      };
    }),
  ];
  return { changes, untouched };
}

/** A subquery over the same table, or over a view of it, would change with the rows that are removed. */
function mayReadAgain(sql: string, input: DisclosedTable, { relations }: SourceSchema, dialect: Dialect): boolean {
  const tokens = dialect.tokenize(sql);
  if (!tokens.some((token) => isWord(token, "select", "in"))) return false;
  const readers = relations.filter(
    ({ name, reads = [] }) =>
      name === input.name || reads === "unknown" || reads.some((read) => read.relation === input.name),
  );
  const bareNames = readers.map(({ name }) => ({ name: name.slice(name.lastIndexOf(".") + 1) }));
  // Before a dot, the table's name only says whose column follows.
  const unqualified = tokens.filter((_, at) => tokens[at + 1]?.text !== ".").map(({ text }) => text);
  return storedBehind({ name: "", computed: unqualified.join(" ") }, bareNames, dialect).length > 0;
}
