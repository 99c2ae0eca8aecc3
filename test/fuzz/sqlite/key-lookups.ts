// Queries whose conditions may pass a barrier, or only look as if they could. A wrong one loses rows that the oracle has.
import { constant, trapForHiddenRows } from "./expressions.ts";

const JOINS = [",", "JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"];

/** `draft` and `scope` are those of queries.ts. */
export function withKeyLookups(draft, { relations }) {
  const { random } = draft;
  const filtered = relations.filter(({ hasTraps }) => hasTraps);
  const first = random.pick(filtered.length > 0 ? filtered : relations);
  const other = () => (random.chance(30) ? first : random.pick(relations));
  const [a, b, c] = [first, other(), other()].map((relation, at) => ({ ...relation, alias: "abc"[at] }));
  const nameIn = ({ shown, names }) => random.pick(shown.length > 0 && random.chance(85) ? shown : names);
  const column = (source) => `${source.alias}.${nameIn(source)}`;
  const test = (source, name = column(source)) => condition(draft, name);
  const tests = (...sources) => random.many(1, 2, () => test(random.pick(sources))).join(" AND ");
  const link = (left, right) => {
    const key = column(left);
    return `${key} = ${column(right)} ${random.chance(60) ? `AND ${test(left, key)}` : ""}`;
  };
  const joined = (left, right) => {
    const [kind, shared] = [random.pick(JOINS), right.shown.filter((name) => left.shown.includes(name))];
    const by = shared.length > 0 && random.chance(30) ? `USING (${random.pick(shared)})` : `ON ${link(left, right)}`;
    return `${kind} ${right.name} ${right.alias} ${by}`;
  };
  const from = (source) => `FROM ${source.name} ${source.alias}`;
  const count = (source, where) => `(SELECT count(*) ${from(source)} WHERE ${where})`;
  return random.oneOf(
    () => `SELECT * ${from(a)} WHERE ${tests(a)}`,
    () => {
      draft.dependsOnOrder = true;
      const key = `a.${random.pick(a.indexed.length > 0 ? a.indexed : a.names)} ${random.pick(["", "DESC"])}`;
      return `SELECT * ${from(a)} ${random.chance(50) ? `WHERE ${tests(a)}` : ""} ORDER BY ${key} LIMIT 5`;
    },
    () => `SELECT * FROM ${a.name} WHERE ${test(a, nameIn(a))} AND ${trapForHiddenRows(random, nameIn(a))}`,
    ...Array(3).fill(() => `SELECT ${column(a)}, ${column(b)} ${from(a)} ${joined(a, b)} WHERE ${tests(a, b)}`),
    () => `SELECT ${column(a)}, ${column(b)} ${from(a)} ${joined(a, b)}`,
    () => `SELECT count(*), count(${column(b)}) ${from(a)} ${joined(a, b)} ${joined(b, c)} WHERE ${tests(a, b, c)}`,
    () => `SELECT ${column(a)}, ${count(b, link(a, b))} ${from(a)} WHERE ${tests(a)}`,
    () => `SELECT ${column(a)} ${from(a)} WHERE ${tests(a)} AND NOT EXISTS (SELECT 1 ${from(b)} WHERE ${link(b, a)})`,
    () => `SELECT ${count(a, tests(a))}, ${count(b, tests(b))}`,
    // References that an outline may miss.
    () => `SELECT ${count(a, tests(a))}, (SELECT count(*) FROM ${random.pick([`'${a.name}'`, `(${a.name})`])})`,
    () => `WITH w AS MATERIALIZED (SELECT * FROM ${a.name}) SELECT ${count(a, tests(a))}, count(*) FROM w`,
  );
}

function condition(draft, column) {
  const { random } = draft;
  const value = () => (random.chance(10) ? `-${random.below(3)}` : constant(draft));
  const compared = () => `${column} ${random.pick(["=", "=", "==", "<", ">", "<=", ">="])} ${value()}`;
  return random.oneOf(
    ...Array(5).fill(compared),
    () => `${value()} ${random.pick(["=", "<", ">="])} ${column}`,
    () => `${column} ${random.pick(["IN", "IN", "NOT IN"])} (${random.many(1, 4, value)})`,
    () => `${column} ${random.pick(["", "", "NOT"])} BETWEEN ${value()} AND ${value()}`,
    () => `(${compared()} OR ${compared()})`,
    () => `${compared()} ${random.pick(["COLLATE NOCASE", "IS NOT TRUE", "= 0", "|| ''", "<< 1", "ISNULL"])}`,
    () => `NOT ${compared()}`,
  );
}
