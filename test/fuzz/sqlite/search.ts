// Full-text tables for a world, and searches of them. Some may be searched, and some index what the policy hides.
import { constant } from "./expressions.ts";

const WORDS = ["a", "b", "A", "ab", "1", "2", "me", "org", "x"];

/**
 * Over `base`: an external-content table of some public columns, or a table with its own text. `sql` runs once the base
 * is filled. Where the index holds something hidden, the policy still shows nothing that the twins do not share.
 */
export function drawSearchTable(random, base) {
  const name = `s${base.name}`;
  const candidates = base.stored.filter((column) => !/^(id|rowid|oid)$/.test(column.name));
  const open = candidates.filter(({ secret }) => !secret);
  const columns = random.some(open.length > 0 && random.chance(75) ? open : candidates, 1, 3);
  const names = columns.map((column) => column.name);
  const module = random.pick(["fts5", "fts5", "fts5", "fts4"]);
  const shown = columns.flatMap((column) => (column.secret ? [] : column.name));
  const order = base.stored.flatMap((column) => (column.secret ? [] : `quote(${column.name}) COLLATE BINARY`));
  const isWhole = shown.length === names.length && !base.filter;
  const table = { name, names, module, base: base.name, rule: { public_columns: shown, sealed: false } };
  const create = (...options) => `CREATE VIRTUAL TABLE ${name} USING ${module} (${[...names, ...options]})`;
  const fill = `INSERT INTO ${name} (rowid, ${names}) SELECT row_number() OVER (ORDER BY ${[...order, "1 + 0"]}), ${names} FROM ${base.name}`;

  if (random.chance(8)) {
    // Its rows have no text, and the filter hides how many there are. Its index holds every word.
    return { ...table, sql: [create('content=""'), fill], rule: { public_columns: names, rows: "0" } };
  }
  const hasPlainRowid = base.sql[0].startsWith("CREATE TABLE") && !/WITHOUT ROWID|\browid\b/.test(base.sql[0]);
  if (isWhole && hasPlainRowid && random.chance(50)) {
    const sql = [create(`content=${base.name}`), `INSERT INTO ${name} (${name}) VALUES ('rebuild')`];
    return { ...table, sql, isExternal: true, isOpen: !base.stored[0].secret };
  }
  const rule = base.filter ? { ...table.rule, rows: "0" } : table.rule;
  return { ...table, sql: [create(), fill], rule, isOpen: isWhole };
}

/** `isPlain`: it is allowed and touches nothing masked, so plain SQLite on the source gives the answer. */
export function drawSearch(random, table, relations) {
  const draft = { random, parameters: [] };
  const { name, names, module } = table;
  const word = () => random.pick(WORDS);
  const words = () =>
    random.pick([word(), word(), `${word()}*`, `${word()} OR ${word()}`, `${random.pick(names)}:${word()}`]);
  const isProbe = random.chance(12);
  const text = isProbe ? random.pick(["*reads", "*id", "tenant: 2", words()]) : words();
  const query = random.chance(50) ? `'${text}'` : `?${draft.parameters.push(text)}`;
  const search = random.pick([
    `${name} s WHERE ${name} MATCH ${query}`,
    `${name} s WHERE s.${random.pick(names)} MATCH ${query}`,
    ...(module === "fts5" ? [`${name} s WHERE ${name} = ${query}`, `${name}(${query}) s WHERE 1`] : []),
  ]);
  const extras =
    module === "fts5"
      ? ["s.rank", `bm25(${name})`, `highlight(${name}, 0, '[', ']')`, `snippet(${name}, -1, '[', ']', '', 2)`]
      : ["s.docid", `snippet(${name})`, `offsets(${name})`, `hex(matchinfo(${name}, 'pcxnal'))`];
  const probes = [name, `${name} + 0`, `bm25(${name})`, "bm25(s.rowid)"];
  const items = random.some(["s.rowid", ...names.map((column) => `quote(s.${column})`), ...extras], 1, 3);
  if (isProbe) items.push(random.pick(probes));

  const other = random.chance(35) ? random.pick(relations) : undefined;
  const joined = other && `o.${random.pick(other.columns).name}`;
  const sql = other
    ? `SELECT ${items}, quote(${joined}) FROM ${other.name} o, ${search} AND (${joined} = s.rowid OR ${joined} IS ${constant(draft)})`
    : `SELECT ${items} FROM ${search} ${module === "fts5" && random.chance(40) ? "ORDER BY s.rank" : ""}`;
  return { sql, parameters: draft.parameters, isPlain: table.isOpen && !isProbe && !other };
}
