import { literal } from "../twin-values.ts";
import { VARIABLES } from "./owner-sql.ts";
import { EXTREMES, VALUES } from "./values.ts";

/** Kinds that compare with one another. The last is what they convert to. */
const FAMILIES = [
  ["int", "numeric"],
  ["date", "timestamp"],
];
export const familyOf = (kind) => FAMILIES.find((family) => family.includes(kind)) ?? [kind];
export const commonKind = (left, right) => (left === right ? left : familyOf(left).at(-1));

/** Beside the stored ones: values that only a mask, a variable or a key has. */
const MORE_VALUES = {
  int: ["4", "31", "75", "5000000000"],
  numeric: ["2.5"],
  text: ["me", "***", "a***", "az"],
  date: ["2020-01-01 12:00"],
  citext: ["ANN", "visible", "private"],
};

/** Uses that give the text parameter $ another type than that of the columns that it will meet. */
// biome-ignore format: a table
const RETYPINGS = {
  int: ["$::int2", "$::int8", "$::numeric", "$::float4", "sqrt($)", "to_tsvector($, '')", "plainto_tsquery($, 'a')"],
  numeric: ["$::float8", "$::float4", "round($, 1)"],
  text: ["$::name", "$::bpchar", "$::varchar", '$::"char"', "length($)"],
  date: ["$::timestamp", "$::timestamptz", "$ < now()"],
  timestamp: ["$::date", "$::timestamptz"],
};

/** A fault needs several rare things in one query, so a query may lean towards one theme. */
const THEMES = [undefined, undefined, "names", "lookUps"];

/** One query while it is drawn: its names, constants and parameters, and what the harness must know of it. */
export class Draft {
  parameters = [];
  traits = new Set();
  dependsOnOrder = false;
  mayFail = false;
  /** Keeps a query quick. */
  tablesLeft = 4;
  /** `{ sql, kind, isArray }` for each parameter. */
  #slots = [];
  /** Names to use over and over. */
  #favourites = [];

  constructor(random, world) {
    Object.assign(this, { random, world, theme: random.pick(THEMES) });
    if (this.theme === "names") this.#favourites = [...world.names.aliases, this.name([])];
  }

  /** Like `random.chance`, with another percentage under some themes. */
  chance(percent, byTheme) {
    return this.random.chance(byTheme[this.theme] ?? percent);
  }

  /** Notes a trait, and passes `sql` on. */
  with(trait, sql) {
    this.traits.add(trait);
    return sql;
  }

  risky(sql) {
    this.mayFail = true;
    return sql;
  }

  unordered(sql) {
    this.dependsOnOrder = true;
    return sql;
  }

  /** A name that is not among `taken`, and may well be one of `nearby`, the owner's or the server's. */
  name(taken, nearby = []) {
    const { owners, policy, generated } = this.world.names;
    const pools =
      this.#favourites.length > 0 && this.random.chance(70)
        ? [this.#favourites, this.#favourites, nearby.length > 0 ? nearby : this.#favourites]
        : [owners, owners, policy, generated, nearby, ["x", "y", "z"]];
    const free = this.random.pick(pools).filter((name) => !taken.includes(name));
    return free.length > 0 ? this.random.pick(free) : this.name(taken, [`x${taken.length}`]);
  }

  names(count, taken = []) {
    const names = [];
    while (names.length < count) names.push(this.name([...taken, ...names]));
    return names;
  }

  /** Any value that a column of this kind holds in either twin, or one near it. */
  value(kind) {
    const { shown, hidden } = VALUES[kind];
    const value = this.random.pick(
      this.chance(65, { lookUps: 40 }) ? shown : [...shown, ...hidden.flat(), ...(MORE_VALUES[kind] ?? [])],
    );
    return EXTREMES.includes(value) ? this.risky(value) : value;
  }

  /** A constant of exactly this kind. */
  constant(kind) {
    const isVariable = kind === "text" && this.chance(20, { names: 60 });
    const value = isVariable ? VARIABLES.who : this.random.pick(VALUES[kind].shown);
    return kind === "int" ? value : `${literal(value)}::${kind}`;
  }

  /** A constant or parameter to compare a column of this kind with. */
  operand(kind) {
    const { random } = this;
    const known = this.#reused(kind, false);
    if (known) return known;
    const other = random.pick(familyOf(kind));
    const type = other === "int" ? "int8" : other;
    const bare = () => (familyOf(kind).includes("int") ? `(${this.value(other)})` : literal(this.value(kind)));
    return random.oneOf(
      bare,
      bare,
      () => literal(this.value(kind)),
      () => `${literal(this.value(other))}::${type}`,
      () => this.#bind(this.value(kind), kind),
      () =>
        other === "int"
          ? this.#bind(Number(random.pick(VALUES.int.shown)), other)
          : `${this.#bind(this.value(other), other)}::${type}`,
    );
  }

  arrayOperand(kind) {
    const list = () => `{${this.random.many(0, 3, () => `"${this.value(kind)}"`)}}`;
    return (
      this.#reused(kind, true) ??
      this.random.oneOf(
        () => literal(list()),
        () => this.#bind(list(), kind, true),
        () => `ARRAY[${this.random.many(1, 3, () => this.constant(kind))}]`,
      )
    );
  }

  /** Expressions that give new parameters their types, for later comparisons to reuse. */
  retypedParameters() {
    const kind = this.random.pick(["int", "int", ...Object.keys(RETYPINGS)]);
    const use = this.random.pick(RETYPINGS[kind]);
    const isConfiguration = use.includes("_ts");
    if (isConfiguration) this.traits.add("catalog");
    const value = isConfiguration ? "english" : this.value(kind);
    const scalar = this.risky(this.with("retyped parameter", this.#bind(value, kind)));
    const uses = [use.replace("$", () => scalar)];
    if (this.random.chance(40))
      uses.push(`${scalar} = ANY (${this.#bind(isConfiguration ? "{}" : `{"${value}"}`, kind, true)})`);
    return uses;
  }

  #reused(kind, isArray) {
    const fitting = this.#slots.filter((slot) => familyOf(kind).includes(slot.kind) && slot.isArray === isArray);
    if (fitting.length === 0 || this.random.chance(40)) return undefined;
    return this.with("reused parameter", this.random.pick(fitting).sql);
  }

  #bind(value, kind, isArray = false) {
    const sql = `$${this.parameters.push(value)}`;
    this.#slots.push({ sql, kind, isArray });
    return sql;
  }
}
