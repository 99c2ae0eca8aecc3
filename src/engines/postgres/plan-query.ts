import type { Disclosure } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import { SchemaChanged } from "../../guard/query.ts";
import { describeFailure } from "./failures.ts";
import { checkChosenCode } from "./guard/chosen-code.ts";
import type { GuardedQuery } from "./guard/guarded-query.ts";
import { checkPlan, mayHaveHiddenOrder, type PlanVerdict } from "./guard/plan-check.ts";
import type { Catalog } from "./schema/catalog.ts";
import { SIGNATURES } from "./schema/catalog-sql.ts";
import { CODE_STAMPS } from "./schema/code-sql.ts";
import { LEAVE_PATH } from "./schema/search-path.ts";
import { OID } from "./values.ts";
import { type Field, type Row, type Step, StepFailed, statement } from "./wire/client.ts";
import type { Transaction } from "./wire/connections.ts";

// The checks that need the server. No row is read here.

const EXPLAIN = "EXPLAIN (FORMAT JSON, COSTS OFF) ";
const LONGEST_PLAN_BYTES = 16_000_000;
const WITHOUT_INDEX_ORDER = [
  ...statement("SET LOCAL enable_indexscan = off"),
  ...statement("SET LOCAL enable_indexonlyscan = off"),
  ...statement("SET LOCAL enable_seqscan = on"),
];
/** As EXPLAIN plans, so that the plan that is checked is the one that runs. */
const PLAN_WITH_VALUES = statement("SET LOCAL plan_cache_mode = force_custom_plan");
const KEEP_OWN_PLANS = statement("SET LOCAL plan_cache_mode = auto");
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

export interface Run {
  readonly transaction: Transaction;
  readonly query: GuardedQuery;
  readonly disclosure: Disclosure;
  readonly catalog: Catalog;
}

/** A portal that is ready to give the rows. */
export interface Planned extends PlanVerdict {
  readonly portal: string;
  readonly fields: readonly Field[];
}

/** Ends the transaction. */
export async function compileQuery(run: Run): Promise<readonly Field[]> {
  await checkNames(run);
  let fields: Field[] = [];
  await send(run, [...run.catalog.path.enter, { ...parse(run.query), onFields: (given) => (fields = given) }]);
  await run.transaction.finish([]);
  return fields;
}

/** The planner's own choice, then a plan without any index's order. Their locks keep the tables as they were checked. */
export async function* plansOf(run: Run): AsyncGenerator<Planned> {
  await checkNames(run);
  const { query, disclosure, catalog } = run;
  const isAtRisk = mayHaveHiddenOrder(query, disclosure, catalog);
  // A portal's own plan cannot be asked for, so checking another is of no use where each may differ.
  if (!(isAtRisk && query.hasUnsteadyPlan)) yield plan(run, "as planned", [], isAtRisk);
  yield plan(run, "unordered", WITHOUT_INDEX_ORDER, false);
}

async function checkNames(run: Run): Promise<void> {
  const { query, disclosure, catalog } = run;
  // With only what is built in, a field that does not exist cannot be taken for a cast to the owner's type.
  if (query.mayCastByField) await send(run, [parse(query)]);
  if (!query.mayReachUnlisted) return;
  const notices: string[] = [];
  await send(run, [
    ...catalog.path.enter,
    ...WITH_PARSE_TREE,
    { ...parse(query), onNotice: (detail) => notices.push(detail) },
    ...statement("SET LOCAL debug_print_parse = off"),
  ]);
  const whole = notices.filter((notice) => Buffer.byteLength(notice) < LONGEST_PLAN_BYTES / 2);
  checkChosenCode(whole, query, disclosure, catalog);
}

async function plan(run: Run, portal: string, settings: readonly Step[], checksTwice: boolean): Promise<Planned> {
  const { query, disclosure, catalog } = run;
  const values = query.parameters.map(({ value }) => value);
  const signatures = new Map<unknown, unknown>();
  const plans = new Set<string>();
  let fields: Field[] = [];
  let stamps: Row = [];
  const explain: Step[] = [
    parse(query, EXPLAIN),
    { kind: "bind", values },
    { kind: "execute", onRow: ([json]) => plans.add(json ?? "") },
  ];
  await send(run, [
    ...settings,
    ...PLAN_WITH_VALUES,
    ...catalog.path.enter,
    ...explain,
    { ...parse(query), onFields: (given) => (fields = given) },
    { kind: "bind", portal, values },
    // Others' writes may change a plan, so one from each side of the portal's is checked.
    ...(checksTwice ? explain : []),
    ...LEAVE_PATH,
    ...KEEP_OWN_PLANS,
    { kind: "parse", name: "stamps", text: CODE_STAMPS },
    { kind: "bind", statement: "stamps", values: [String(query.dependsOnTypeNames)] },
    { kind: "execute", onRow: (row) => (stamps = row) },
    { kind: "parse", name: "signatures", text: SIGNATURES },
    { kind: "bind", statement: "signatures", values: [`{${query.relations.map(({ oid }) => oid)}}`] },
    { kind: "execute", onRow: ([oid, signature]) => signatures.set(oid, signature) },
  ]);
  if (query.relations.some(({ oid, signature }) => signatures.get(oid) !== signature)) throw new SchemaChanged();
  const { codeStamp, typeStamp } = catalog.surroundings;
  if (stamps[0] !== codeStamp || (stamps[1] ?? typeStamp) !== typeStamp) throw new SchemaChanged();

  const verdicts = [...plans].map((json) => {
    if (Buffer.byteLength(json) < LONGEST_PLAN_BYTES)
      return checkPlan(JSON.parse(json)[0].Plan, query, disclosure, catalog);
    throw new Refusal("RESOURCE_LIMIT", "The query's plan is too large.", { hint: "Compare with shorter values." });
  });
  const either = (key: keyof PlanVerdict): boolean => verdicts.some((verdict) => verdict[key]);
  return { portal, fields, hasHiddenOrder: either("hasHiddenOrder"), isParallel: either("isParallel") };
}

function parse({ sql, parameters }: GuardedQuery, prefix = ""): Step & { kind: "parse" } {
  return { kind: "parse", text: prefix + sql, types: parameters.map(({ typeOid }) => typeOid) };
}

async function send({ transaction, query }: Run, steps: readonly Step[]): Promise<void> {
  try {
    await transaction.send(steps, LONGEST_PLAN_BYTES);
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error;
    const { step } = error;
    const stage = ({ parse: "compiling", bind: "binding", execute: "running" } as const)[step?.kind ?? "execute"];
    const [, number] = (error.cause.code === "42P18" && /\$(\d+)/.exec(error.message)) || [];
    if (query.parameters[Number(number) - 1]?.typeOid === OID.unknown) throw new UntypedParameter(Number(number) - 1);
    throw describeFailure(error, stage, query, step?.kind === "parse" ? step.text : query.sql);
  }
}
