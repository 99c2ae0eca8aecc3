// The links of chains.ts in PostgreSQL's SQL.

/** A key's type, and a type that a foreign key may reference it from. */
export const TYPE_PAIRS = [
  ["int4", "int4"],
  ["int8", "int4"],
  ["int4", "int8"],
  ["numeric", "int4"],
  ["text", "text"],
  ["text", "varchar(9)"],
  ['text COLLATE "C"', "text"],
  ["varchar(9)", 'text COLLATE "C"'],
  ['text COLLATE "C"', 'text COLLATE "POSIX"'],
  ["citext", "citext"],
];

/** What `via` means, for the views over the table and for the check that the twins are as they were drawn. */
export function linkCondition(child, { columns, keys, isDeclared }, parent) {
  const pairs = keys.map((key, at) => {
    const { type } = parent.columns.find(({ name }) => name === key);
    return `${parent.name}.${key} ${/COLLATE.*/.exec(type) ?? ""} = ${child}.${columns[at]}`;
  });
  return `EXISTS (SELECT FROM ${isDeclared ? "ONLY " : ""}${parent.name} WHERE ${pairs.join(" AND ")} AND ${parent.filter})`;
}

/** To run once the table is filled: NOT VALID lets its dangling keys stay. */
export const constraintsOf = (random, name, { links, incoming }) => [
  ...incoming.flatMap(({ isDeclared, keys }) => (isDeclared ? `ALTER TABLE ${name} ADD UNIQUE (${keys})` : [])),
  ...links.flatMap(({ isDeclared, columns, parent, keys }) => [
    ...(isDeclared
      ? [`ALTER TABLE ${name} ADD FOREIGN KEY (${columns}) REFERENCES ${parent} (${keys}) NOT VALID`]
      : []),
    ...(random.chance(50) ? [`CREATE INDEX ON ${name} (${columns})`] : []),
  ]),
];
