// Writes a policy that must come to a given result, with its rules spread over roles that extend one another. The
// oracles know only the result, so nothing here merges rules: it only takes them apart, and adds some that must lose.
import { isDeepStrictEqual } from "node:util";

/** These suit a column of any type. */
const LOSING_MASKS = ["redact", { constant: "loses" }];

/**
 * Each of `tables` has a `name`, a `rule` with its `public_columns`, `masks`, `computed` and `sealed`, the `conditions`
 * and `links` that its rows must pass, and, if `all` may stand for them, its stored `columns`. Parents come first.
 * `settings` are the role's other keys. `unlisted` is a table that the role must not get.
 *
 * Returns the `policy`, the `role` to ask as, and `traits` for the tally.
 */
export function layeredPolicy(random, tables, { settings, unlisted }) {
  const needsTwo = tables.some(({ conditions, links }) => conditions.length > 0 && links.length > 0);
  const layers = Array.from({ length: random.pick([needsTwo ? 2 : 1, needsTwo ? 3 : 1, 2, 2, 3]) }, () => ({
    tables: {},
  }));
  const last = layers.length - 1;
  const draft = { random, layers, last, traits: new Set(), filteredFrom: new Map(), byName: [], underAll: [] };
  const usesAll = random.chance(55);
  if (last > 0) draft.traits.add(`extends: ${last} deep`);

  for (const table of tables) {
    // A table with links needs room for them and for its conditions, and some table must be in the oldest role.
    const first = table !== tables[0] && table.links.length === 0 && random.chance(20) ? random.between(0, last) : 0;
    if (first > 0) draft.traits.add("extends: table added");
    if (first > 1 && random.chance(60)) {
      addAndDrop(draft, table.name, { public_columns: [], rows: "1 = 0", sealed: true }, 0, 1);
    }
    const ruleAt = (layer) => (layers[layer].tables[table.name] ??= {});
    spreadColumns(draft, table, first, ruleAt, usesAll);
    spreadComputed(draft, table, first, ruleAt);
    spreadRows(draft, table, first, ruleAt);
    const sealedAt = random.between(first, last);
    if (sealedAt > first && random.chance(15)) ruleAt(first).sealed = !table.rule.sealed;
    if (table.rule.sealed || ruleAt(first).sealed) ruleAt(sealedAt).sealed = !!table.rule.sealed;
  }
  if (last > 0 && random.chance(50)) {
    addAndDrop(draft, unlisted, { public_columns: "all", rows: "all" }, 0, random.between(1, last));
  }
  if (random.chance(30)) requireRows(draft, random.between(0, last));

  const startsAtTop = random.chance(60);
  const top = startsAtTop ? layers[0] : {};
  writeMasksByName(draft, [...new Set([top, ...layers])], tables);
  Object.assign(layers[0], settings);
  const nameOf = (layer) => (layer === 0 && startsAtTop ? "base" : `role${layer}`);
  const roles = layers.flatMap((layer, at) =>
    layer === top ? [] : [[nameOf(at), { ...layer, ...(at > 0 && { extends: nameOf(at - 1) }) }]],
  );
  return {
    policy: {
      ...top,
      ...(roles.length > 0 && { roles: Object.fromEntries(random.chance(50) ? roles.toReversed() : roles) }),
    },
    role: roles.at(-1)?.[0],
    traits: [...draft.traits],
  };
}

/** The open form, with the same returns. Here the `columns` of `tables` say if each `isPublic`, or give its `mask`. */
export function openPolicy(tables, denied_tables) {
  const masks = tables.flatMap(({ name: table, columns }) =>
    columns.flatMap(({ name, isPublic, mask = "hide" }) => (isPublic ? [] : [[`${table}.${name}`, mask]])),
  );
  const policy = { denied_tables, mask_by_name: Object.fromEntries(masks), on_masked_use: "warn" };
  return { policy, traits: ["open form"] };
}

function addAndDrop({ layers, traits }, name, rule, addedAt, droppedAt) {
  layers[addedAt].tables[name] = rule;
  layers[droppedAt].tables[name] = null;
  traits.add("extends: table dropped");
}

const add = (rule, key, name, value) => Object.assign(rule, { [key]: { ...rule[key], [name]: value } });

function spreadColumns({ random, last, traits, byName, underAll }, table, first, ruleAt, usesAll) {
  const { public_columns: shown, masks = {} } = table.rule;
  const { columns = shown } = table;
  const listedAt = random.between(first, last);
  const isAll = usesAll && !!table.columns && random.chance(50);
  const list = [...shown];
  for (const column of columns) {
    const mask = maskOf(table, column);
    if (!mask) {
      if (isAll || listedAt === first || random.chance(75)) continue;
      add(ruleAt(random.between(first, listedAt - 1)), "masks", column, random.pick(LOSING_MASKS));
      traits.add("extends: mask lifted");
    } else if (isAll && random.chance(60)) {
      byName.push({ table, column, mask });
    } else if (isAll || masks[column] || random.chance(20)) {
      const maskedAt = random.between(first, last);
      add(ruleAt(maskedAt), "masks", column, mask);
      if (maskedAt < last) traits.add("extends: mask inherited");
      if (maskedAt > listedAt) list.push(column);
      if (maskedAt > first && random.chance(25)) add(ruleAt(first), "masks", column, random.pick(LOSING_MASKS));
    }
  }
  const unmaskedAt = (layer) => (column) => !ruleAt(layer).masks?.[column];
  ruleAt(listedAt).public_columns = isAll ? "all" : list.filter(unmaskedAt(listedAt));
  if (isAll) underAll.push(table);
  if (listedAt === first) return;
  ruleAt(first).public_columns = random.some(columns.filter(unmaskedAt(first)), 0, columns.length);
  traits.add("extends: list replaced");
}

/** Undefined for a public column. */
const maskOf = ({ rule }, column) =>
  rule.public_columns.includes(column) ? undefined : (rule.masks?.[column] ?? "hide");

function spreadComputed({ random, last, traits }, { rule, columns }, first, ruleAt) {
  const computed = Object.entries(rule.computed ?? {});
  // In order, since a column stands where it was first written.
  const layers = computed.map(() => random.between(first, last)).sort();
  for (const [at, [name, sql]] of computed.entries()) {
    const writtenAt = random.chance(30) ? random.between(layers[at], last) : layers[at];
    add(ruleAt(layers[at]), "computed", name, "'loses'");
    add(ruleAt(writtenAt), "computed", name, sql);
    if (last > first) traits.add("extends: computed column");
  }
  if (columns && last > first && random.chance(20)) {
    add(ruleAt(first), "computed", "dropped", "1");
    add(ruleAt(random.between(first + 1, last)), "computed", "dropped", null);
    traits.add("extends: computed column dropped");
  }
}

/** Every role must be sound, so `via` waits for its parents. */
function spreadRows({ random, last, traits, filteredFrom }, { name, conditions, links }, first, ruleAt) {
  const layers = [...Array(last + 1).keys()].slice(first);
  const earliestVia = Math.max(first, ...links.map(({ parent }) => filteredFrom.get(parent)));
  const viaAt = random.between(earliestVia, last);
  const following = new Map();
  for (const link of links) {
    const layer = conditions.length === 0 && random.chance(25) ? random.between(earliestVia, last) : viaAt;
    following.set(layer, [...(following.get(layer) ?? []), link.via]);
    if (!link.isDeclared)
      add(ruleAt(random.between(first, layer)), "references", link.via, `${link.parent}.${link.keys}`);
  }
  const free = layers.filter((layer) => !following.has(layer));
  const places = conditions.map(() => (following.size > 0 && random.chance(50) ? viaAt : random.pick(free)));
  const filtering = [...following.keys(), ...places];
  filteredFrom.set(name, Math.min(...filtering));

  for (const [layer, via] of following) {
    const where = conditions.filter((_, at) => places[at] === layer).join(" AND ");
    ruleAt(layer).rows = { via: via.length === 1 && random.chance(80) ? via[0] : via };
    if (!where) continue;
    ruleAt(layer).rows.where = loosely(random, where);
    traits.add("via: with a condition");
  }
  for (const layer of free) {
    const own = conditions.filter((_, at) => places[at] === layer);
    if (own.length > 0) ruleAt(layer).rows = last > 0 ? loosely(random, own.join(" AND ")) : own.join(" AND ");
    else if (filtering.length > 0 && random.chance(40)) ruleAt(layer).rows = loosely(random, "1 = 1");
    else if (random.chance(15)) ruleAt(layer).rows = "all";
  }
  const written = layers.flatMap((layer) => ruleAt(layer).rows ?? []);
  if (written.includes("all")) traits.add("rows: all");
  if (written.filter((rows) => rows !== "all").length > 1) traits.add("extends: filters joined");
}

/** The same condition, in a form that means something else if another is just put beside it. */
const loosely = (random, sql) => random.pick([sql, `${sql} OR 1 = 0`, `1 = 0 OR ${sql}`, `${sql} -- a remark`]);

function requireRows({ layers, traits }, from) {
  layers[from].require_rows = true;
  traits.add("require_rows");
  const hasRows = new Map();
  for (const [at, { tables }] of layers.entries()) {
    for (const [name, rule] of Object.entries(tables)) {
      if (rule) hasRows.set(name, hasRows.get(name) || !!rule.rows);
      else hasRows.delete(name);
    }
    for (const [name, has] of at >= from ? hasRows : []) {
      if (has) continue;
      tables[name] = { ...tables[name], rows: "all" };
      hasRows.set(name, true);
      traits.add("rows: all");
    }
  }
}

/** `holders` are the top level and the roles. */
function writeMasksByName({ random, traits, byName, underAll }, holders, tables) {
  const write = (holder, glob, mask) => add(holder, "mask_by_name", glob, holder.mask_by_name?.[glob] ?? mask);
  for (const { table, column, mask } of byName) {
    const qualified = `${table.name}.${column}`;
    const [holder, other] = random.some(holders, 2, 2);
    traits.add("mask_by_name");
    if (mask === "hide" && other && random.chance(40)) {
      for (const [at, each] of [holder, other].entries()) write(each, qualified, LOSING_MASKS[at]);
      traits.add("mask_by_name: roles disagree");
      continue;
    }
    const fitsEveryTable = underAll.every(
      (each) => !each.columns.includes(column) || isDeepStrictEqual(maskOf(each, column), mask),
    );
    const globs = [qualified.toUpperCase(), qualified.replace("t", "?"), qualified];
    write(holder, fitsEveryTable && random.chance(60) ? column : random.pick(globs), mask);
    // Only the first match counts.
    if (random.chance(30)) write(holder, qualified, random.pick(LOSING_MASKS));
  }
  // A list names its columns, so no glob takes them.
  for (const { name } of byName.length > 0 ? tables.filter((table) => !underAll.includes(table)) : []) {
    if (random.chance(30)) write(random.pick(holders), `${name}.*`, random.pick(LOSING_MASKS));
  }
}
