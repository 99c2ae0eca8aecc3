// The shape of a chain of tables that `via` follows. Each engine gives it types and rows.

/** The tables that every world has are t0 to t2. */
const FIRST_TABLE = 3;
/** Matches the columns of the links, apart from `id`. */
export const LINK_COLUMNS = "^(key|ref)\\d";

/**
 * Parents first: each table's `name`, its `links` to parents, and the links that are `incoming`. The first table needs
 * a condition. A link joins the child's `columns` to the `keys` of its `parent`, and the policy names it by `via`.
 * If its keys `differ`, both ends are masked and even the visible rows have other keys in the second twin.
 * Unless the engine `hasKeys`, every link is one of `references`.
 */
export function drawChain(random, { hasKeys = true } = {}) {
  const tables = random.many(2, 4, (at) => ({ name: `t${FIRST_TABLE + at}`, links: [], incoming: [] }));
  let count = 0;
  for (const [at, child] of [...tables.entries()].slice(1)) {
    for (const parent of [tables[at - 1], ...(random.chance(35) ? [random.pick(tables.slice(0, at))] : [])]) {
      const link = drawLink(random, ++count, parent.name, hasKeys);
      child.links.push(link);
      parent.incoming.push(link);
    }
  }
  return tables;
}

function drawLink(random, number, parent, hasKeys) {
  const kind = random.pick(["id", "single", "single", hasKeys ? "composite" : "single"]);
  const names = (prefix) => (kind === "composite" ? ["a", "b"] : [""]).map((part) => `${prefix}${number}${part}`);
  const columns = names("ref");
  return {
    parent,
    columns,
    keys: kind === "id" ? ["id"] : names("key"),
    via: random.pick(columns),
    isToId: kind === "id",
    // `references` takes single columns only.
    isDeclared: hasKeys && (kind === "composite" || random.chance(45)),
    differ: kind !== "id" && random.chance(45),
  };
}

/** For the tally. `tables` are the chain's, as drawn by an engine. */
export function traitsOfChain(tables) {
  if (tables.length === 0) return [];
  const ofTable = ({ links, conditions, columns, hasBothKindsOfRow }) => [
    links.length > 1 && "via: list",
    conditions.length > 0 && "via: beside a condition",
    hasBothKindsOfRow ? "via: visible and hidden rows" : "via: no visible or no hidden rows",
    ...links.flatMap(({ keys, via, isDeclared, differ }) => [
      keys.length > 1 ? "via: composite key" : isDeclared ? "via: declared key" : "via: references",
      differ && "via: visible keys differ",
      columns.some(({ name, isPublic, secret }) => name === via && (isPublic ?? !secret))
        ? "via: public key"
        : "via: masked key",
    ]),
  ];
  return ["via", `via: chain of ${tables.length - 1}`, ...tables.slice(1).flatMap(ofTable).filter(Boolean)];
}
