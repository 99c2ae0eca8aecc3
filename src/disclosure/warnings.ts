import { maskLabel } from "../masks/mask.ts";
import type { Role } from "../policy/role.ts";
import { longNameWarnings } from "../policy/tool-names.ts";
import { type DisclosedColumn, type DisclosedTable, type Disclosure, readsValue } from "./disclosure.ts";
import { rowWarnings } from "./row-warnings.ts";
import { rowidAliasOf } from "./searchable.ts";
import { isKey, keyColumnsOf } from "./source-schema.ts";
import { type Warning, warning, withoutRepeats } from "./warning.ts";

/** Tells the owner where a policy does less than it seems to, or undoes itself. These may name hidden things. */
export function warningsOf(role: Role, disclosure: Disclosure): Warning[] {
  const openForm =
    "This policy is in the open form: every new table and column will be visible. " +
    "List `tables` to show only what you choose.";
  return [
    ...(role.openForm ? [warning("open form", [], openForm)] : []),
    ...Object.keys(role.queries).flatMap((name) =>
      longNameWarnings([name]).map((text) => warning("upkeep", name, text)),
    ),
    ...disclosure.tables.items.flatMap((table) => [
      ...surprisesOfConnection(table),
      ...overruledColumns(table),
      ...unevenForeignKeys(table, disclosure),
      ...generatedFromMasked(table),
      ...derivedFromHidden(table, disclosure),
      ...rowidsOfSearch(table, disclosure),
    ]),
    ...rowWarnings(disclosure),
    ...disclosure.ruleWarnings,
  ];
}

/** As the terminal shows them. */
export function warningsFor(role: Role, disclosure: Disclosure): string[] {
  return warningsOf(role, disclosure).map(({ text }) => text);
}

const columnOf = (table: DisclosedTable, name: string): DisclosedColumn | undefined =>
  table.columns.find((column) => column.name === name);

const treatment = (column: DisclosedColumn): string => (column.mask ? maskLabel(column.mask) : "public");

function surprisesOfConnection({ name, withholdsRows, shadowedBy }: DisclosedTable): Warning[] {
  const withheld =
    `Row security withholds rows of ${name} from the connected role, so counts and totals leave them out. ` +
    "`check` prints the CREATE POLICY that shows them.";
  const shadowed =
    `${name} means public.${name}, since the policy has no \`schema\`. The connection's own settings lead to ` +
    `${shadowedBy}. For that table, write its name in full, or set \`schema\`.`;
  return [
    ...(withholdsRows ? [warning("shows less", name, withheld)] : []),
    ...(shadowedBy ? [warning("upkeep", name, shadowed)] : []),
  ];
}

function overruledColumns(table: DisclosedTable): Warning[] {
  return table.columns.flatMap(({ name, decidedBy, glob }) => {
    if (decidedBy === "sensitive name") {
      const aim = glob === undefined ? "show it" : `give it the mask of "${glob}"`;
      return warning(
        "shows less",
        `${table.name}.${name}`,
        `${table.name}.${name} is NULL because its name looks sensitive. To ${aim}, add it to allow_sensitive.`,
      );
    }
    if (decidedBy !== "generated from a masked column") return [];
    return warning(
      "shows less",
      `${table.name}.${name}`,
      `${table.name}.${name} is masked because it is generated from a masked column.`,
    );
  });
}

function unevenForeignKeys(table: DisclosedTable, disclosure: Disclosure): Warning[] {
  const warnings: Warning[] = [];
  for (const key of keyColumnsOf(table)) {
    const parent = disclosure.tables.find(key.referencedTable);
    const [from, to] = [columnOf(table, key.column), parent && columnOf(parent, key.referencedColumn)];
    if (!parent || !from || !to) continue;
    // An owner who writes `hide` on a reference means to unlink the two tables.
    const isUnlinked = (from.decidedBy === "masks" || from.decidedBy === "mask_by_name") && from.mask?.kind === "hide";
    if (treatment(from) !== treatment(to) && !isUnlinked) {
      // A readable reference lists the parent's keys.
      const givesAway = to.mask && readsValue(from);
      warnings.push(
        warning(
          givesAway ? "mask undone" : "shows less",
          `${table.name}.${from.name}`,
          `${table.name}.${from.name} (${treatment(from)}) references ${parent.name}.${to.name} (${treatment(to)}): ` +
            `the join will not work${givesAway ? ", and one end can give away what the other masks" : ""}. ` +
            (table.summary
              ? "A summary's groups have no mask: group by another column."
              : "Give both ends the same mask."),
        ),
      );
    }
  }
  return withoutRepeats(warnings);
}

function generatedFromMasked(table: DisclosedTable): Warning[] {
  return table.columns.flatMap((column) => {
    const masked = column.generatedFrom?.filter((name) => columnOf(table, name)?.mask) ?? [];
    if (column.mask || masked.length === 0) return [];
    return warning(
      "mask undone",
      `${table.name}.${column.name}`,
      `${table.name}.${column.name} is public but generated from masked ${masked.join(", ")}. Mask it too.`,
    );
  });
}

function derivedFromHidden(table: DisclosedTable, disclosure: Disclosure): Warning[] {
  const { name, reads = [] } = table;
  if (!table.columns.some(readsValue)) return [];
  if (reads === "unknown" || table.kind === "virtual" || table.kind === "backing") {
    return [
      warning(
        "untraced source",
        name,
        `${name} takes its rows from a source that cannot be traced. Make sure it repeats nothing you mask.`,
      ),
    ];
  }
  const exposed = reads.flatMap((read) => {
    if (disclosure.restricted.find(read.relation)) return { what: `the denied table ${read.relation}`, isRows: false };
    const source = disclosure.tables.find(read.relation);
    if (!source) return [];
    // A table that inherits keeps the column's name, so its own rule for that name is known to cover it.
    const isCovered = (column: string): boolean => table.kind === "table" && Boolean(columnOf(table, column)?.mask);
    const masked = read.columns.filter((column) => columnOf(source, column)?.mask && !isCovered(column));
    const unfiltered = source.rows !== undefined && table.rows === undefined;
    return [
      ...masked.map((column) => ({ what: `masked ${source.name}.${column}`, isRows: false })),
      ...(unfiltered ? [{ what: `every row of ${source.name}, past its filter`, isRows: true }] : []),
    ];
  });
  if (exposed.length === 0) return [];
  const kind = exposed.every(({ isRows }) => isRows) ? "filter undone" : "mask undone";
  return [
    warning(
      kind,
      name,
      `${name} reads ${exposed.map(({ what }) => what).join(", ")}. Rules do not carry over to it: mask or filter it too, or leave it out.`,
    ),
  ];
}

/** No fingerprint tells whether a table can be searched, so a pin does not guard its rowids. */
function rowidsOfSearch({ name, fullText, searchModule }: DisclosedTable, { tables }: Disclosure): Warning[] {
  if (!searchModule) return [];
  const content = typeof fullText?.content === "object" ? tables.get(fullText.content.table) : undefined;
  const key = content && rowidAliasOf(content);
  // They are that public key.
  if (key && !key.mask) return [];
  const [masked] = tables.items.flatMap((table) =>
    table.columns
      .filter((column) => column.mask && (isKey(table, column) || column.affinity === "INTEGER"))
      .map((column) => `${table.name}.${column.name}`),
  );
  if (!masked) return [];
  return [
    warning(
      "untraced source",
      name,
      `${name} can be searched, which shows its rowids. If they repeat a masked column, such as ${masked}, ` +
        `set \`sealed: true\` on ${name}.`,
    ),
  ];
}
