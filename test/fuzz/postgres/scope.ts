// Which names mean what at one place in a query, by PostgreSQL's rules. Aliases are drawn to collide, so without this
// most queries would not compile.

export const quote = (name) => `"${name}"`;

/**
 * What a FROM clause, or a part of one, brings into scope: `items`, each with a `name` and `columns`, and the
 * `columns` that a bare name or * can mean. A column has a `name` and a `kind`.
 */
export const NOTHING = { items: [], columns: [] };

export const beside = (left, right) => ({
  items: [...left.items, ...right.items],
  columns: [...left.columns, ...right.columns],
});

export const unambiguous = (columns) =>
  columns.filter((column) => columns.every((other) => other === column || other.name !== column.name));

export class Scope {
  #references;

  constructor(from = NOTHING, outer = undefined, ctes = outer?.ctes ?? []) {
    Object.assign(this, { from, outer, ctes });
  }

  inner(from) {
    return new Scope(from, this);
  }

  withCte(cte) {
    return new Scope(NOTHING, this, [cte, ...this.ctes.filter(({ name }) => name !== cte.name)]);
  }

  /** Without the enclosing queries. An aggregate over their columns alone would be theirs. */
  get local() {
    return new Scope(this.from, undefined, this.ctes);
  }

  /** The names of the items here and in the enclosing queries. */
  get aliases() {
    return [...this.from.items.map(({ name }) => name), ...(this.outer?.aliases ?? [])];
  }

  /** Each way to name a column from here, as the column with its `sql`, its `item` if that is named, and `isOuter`. */
  get references() {
    const { items, columns } = this.from;
    const isShadowed = ({ item, name }) =>
      item ? items.some((each) => each.name === item.name) : columns.some((each) => each.name === name);
    this.#references ??= [
      ...items.flatMap((item) =>
        unambiguous(item.columns).map((column) => ({
          ...column,
          item,
          sql: `${item.schema ?? ""}${quote(item.name)}.${quote(column.name)}`,
        })),
      ),
      ...unambiguous(columns).map((column) => ({ ...column, sql: quote(column.name) })),
      ...(this.outer?.references ?? []).filter((each) => !isShadowed(each)).map((each) => ({ ...each, isOuter: true })),
    ];
    return this.#references;
  }
}
