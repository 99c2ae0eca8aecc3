import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import { SchemaChanged } from "../../guard/query.ts";
import type { Plan, Prepared } from "../../guard/session.ts";
import type { Limits } from "../../policy/limits.ts";
import { describeFailure, WrongLabel } from "./failures.ts";
import { checkChosenCode } from "./guard/chosen-code.ts";
import type { GuardedQuery } from "./guard/guarded-query.ts";
import { checkPlan, mayHaveHiddenOrder } from "./guard/plan-check.ts";
import { ignoresScanOrder, sortingOf } from "./guard/row-order.ts";
import { readRows } from "./read-rows.ts";
import { SIGNATURES } from "./schema/catalog-sql.ts";
import { CODE_STAMPS } from "./schema/code-sql.ts";
import { LEAVE_PATH } from "./schema/search-path.ts";
import { OID } from "./values.ts";
import { type Field, keptStatement, type Row, type Step, StepFailed, statement } from "./wire/client.ts";
import type { Transaction } from "./wire/connections.ts";

const EXPLAIN = "EXPLAIN (FORMAT JSON, COSTS OFF) ";
const LONGEST_PLAN_BYTES = 16_000_000;
const WITHOUT_INDEX_ORDER = [
  ...statement("SET LOCAL enable_indexscan = off"),
  ...statement("SET LOCAL enable_indexonlyscan = off"),
  ...statement("SET LOCAL enable_seqscan = on"),
];
/** The rows that `via` keeps must be sorted. At the default cost of handing rows on, the planner does it all in one process. */
const SORT_IN_PARALLEL = statement("SET LOCAL parallel_tuple_cost = 0.01");
/** EXPLAIN plans with the parameters' values. The query must too, or another plan would run than was checked. */
const PLAN_WITH_VALUES = statement("SET LOCAL plan_cache_mode = force_custom_plan");
/** Lets the server reuse its plans for the catalog queries that follow. */
const REUSE_PLANS = statement("SET LOCAL plan_cache_mode = auto");
const readStamps = keptStatement(CODE_STAMPS);
const readSignatures = keptStatement(SIGNATURES);
const WITH_PARSE_TREE = [
  ...statement("SET LOCAL client_min_messages = log"),
  ...statement("SET LOCAL debug_pretty_print = off"),
  ...statement("SET LOCAL debug_print_parse = on"),
];

/** The server cannot tell the type of a parameter, as in `concat(?, name)`. A literal there would be text. */
export class UntypedParameter extends Error {
  readonly index: number;

  constructor(index: number) {
    super();
    this.index = index;
  }
}

/** Makes the checks that need the server. No row is read until a plan's `read` is called. */
export class PreparedQuery implements Prepared {
  /** The server has shown that the catalog is current, as far as this query reads it. */
  isCatalogConfirmed = false;
  readonly #transaction: Transaction;
  readonly #query: GuardedQuery;
  readonly #limits: Limits;

  constructor(transaction: Transaction, query: GuardedQuery, limits: Limits) {
    this.#transaction = transaction;
    this.#query = query;
    this.#limits = limits;
  }

  /** Ends the transaction. */
  async compile(): Promise<string[]> {
    await this.#checkCalls();
    const query = this.#query;
    let fields: Field[] = [];
    await this.#send([...query.access.catalog.path.enter, { ...parse(query), onFields: (given) => (fields = given) }]);
    await this.#transaction.finish([]);
    return fields.map(({ name }) => name);
  }

  /** The planner's own choice, then a plan without any index's order. Their locks keep the tables as they were checked. */
  async *plans(): AsyncGenerator<Plan> {
    await this.#checkCalls();
    const isAtRisk = mayHaveHiddenOrder(this.#query);
    // The server does not tell a portal's own plan. Where plans may vary, EXPLAIN's says nothing about it.
    if (!(isAtRisk && this.#query.planMayVary)) yield this.#plan("as planned", [], isAtRisk);
    yield this.#plan("unordered", WITHOUT_INDEX_ORDER, false);
  }

  /** Refuses the calls and casts that only the server can find, because they depend on types. */
  async #checkCalls(): Promise<void> {
    const query = this.#query;
    // Without the role's search path, a field that does not exist cannot be taken for a cast to a user-defined type.
    if (query.mayCastByField) await this.#send([parse(query)]);
    if (!query.mayReachUnlisted) return;
    const notices: string[] = [];
    await this.#send([
      ...query.access.catalog.path.enter,
      ...WITH_PARSE_TREE,
      { ...parse(query), onNotice: (detail) => notices.push(detail) },
      ...statement("SET LOCAL debug_print_parse = off"),
    ]);
    const whole = notices.filter((notice) => Buffer.byteLength(notice) < LONGEST_PLAN_BYTES / 2);
    checkChosenCode(whole, query);
  }

  /** In one round trip: explains the query, opens a portal for its rows, and asks whether the schema has changed. */
  async #plan(portal: string, settings: readonly Step[], checksTwice: boolean): Promise<Plan> {
    const query = this.#query;
    const { path, surroundings } = query.access.catalog;
    const values = query.parameters.map(({ value }) => value);
    const hasValues = values.length > 0;
    const signatures = new Map<unknown, unknown>();
    const plans = new Set<string>();
    let fields: Field[] = [];
    let stamps: Row = [];
    const explain: Step[] = [
      parse(query, EXPLAIN),
      { kind: "bind", values },
      { kind: "execute", onRow: ([json]) => plans.add(json ?? "") },
    ];
    await this.#send([
      ...settings,
      ...(maySortInParallel(query) ? SORT_IN_PARALLEL : []),
      ...(hasValues ? PLAN_WITH_VALUES : []),
      ...path.enter,
      ...explain,
      { ...parse(query), onFields: (given) => (fields = given) },
      { kind: "bind", portal, values },
      // Another session's writes may change the plan, so it is explained both before and after the portal is opened.
      ...(checksTwice ? explain : []),
      ...LEAVE_PATH,
      ...(hasValues ? REUSE_PLANS : []),
      ...readStamps((row) => (stamps = row), [String(query.dependsOnTypeNames)]),
      ...readSignatures(
        ([oid, signature]) => signatures.set(oid, signature),
        [`{${query.relations.map(({ oid }) => oid)}}`],
      ),
    ]);
    if (query.relations.some(({ oid, signature }) => signatures.get(oid) !== signature)) throw new SchemaChanged();
    const { codeStamp, typeStamp } = surroundings;
    if (stamps[0] !== codeStamp || (stamps[1] ?? typeStamp) !== typeStamp) throw new SchemaChanged();

    const verdicts = [...plans].map((json) => {
      if (Buffer.byteLength(json) < LONGEST_PLAN_BYTES) return checkPlan(JSON.parse(json)[0].Plan, query);
      throw new Refusal("RESOURCE_LIMIT", "The query's plan is too large.", { hint: "Compare with shorter values." });
    });
    this.isCatalogConfirmed = true;
    const isParallel = verdicts.some((verdict) => verdict.isParallel);
    return {
      hasHiddenOrder: verdicts.some((verdict) => verdict.hasHiddenOrder),
      columns: fields.map(({ name }) => name),
      notes: query.notes,
      read: (add) =>
        readRows(this.#transaction, query, { name: portal, fields, isParallel }, this.#limits, add).catch((error) => {
          if (error instanceof WrongLabel) this.isCatalogConfirmed = false;
          throw error;
        }),
    };
  }

  async #send(steps: readonly Step[]): Promise<void> {
    try {
      await this.#transaction.send(steps, LONGEST_PLAN_BYTES);
    } catch (error) {
      if (!(error instanceof StepFailed)) throw error;
      const [, number] = (error.cause.code === "42P18" && /\$(\d+)/.exec(error.message)) || [];
      const index = Number(number) - 1;
      if (this.#query.parameters[index]?.typeOid === OID.unknown) throw new UntypedParameter(index);
      throw describeFailure(error, error.step?.kind ?? "execute", this.#query);
    }
  }
}

/** A parallel scan shuffles rows, so nothing may see them before their sort: no view, function or subquery of the owner's. */
function maySortInParallel({ tables, access, runsDatabaseCode }: GuardedQuery): boolean {
  const followsKey = tables.some(({ filters }) => filters.some(({ kind }) => kind === "via"));
  const isSafe = (table: DisclosedTable): boolean => !!sortingOf(table, access) && ignoresScanOrder(table, access);
  return followsKey && !runsDatabaseCode && tables.every(isSafe);
}

function parse({ sql, parameters }: GuardedQuery, prefix = ""): Step & { kind: "parse" } {
  return { kind: "parse", text: prefix + sql, types: parameters.map(({ typeOid }) => typeOid) };
}
