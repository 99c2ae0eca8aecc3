import { othersBehind, type StoredColumn } from "../../../disclosure/column-sources.ts";
import { isPublic, tracedReads } from "../../../disclosure/disclosure.ts";
import { warningsOf } from "../../../disclosure/warnings.ts";
import { hasDrifted } from "../../../gateway/pin.ts";
import { counted, figure } from "../../counted.ts";
import { notesOf } from "../../role-notes.ts";
import type { Matrix } from "../matrix.ts";
import type { Review } from "../review.ts";
import { nameOf, type RoleReview } from "../role-review.ts";
import type { Suspicion } from "../sensitivity.ts";
import { traitName } from "../traits.ts";
import type { FindingKind } from "./kinds.ts";

/** One instance of a kind of finding. */
export interface Observation {
  readonly kind: FindingKind;
  /** Empty if it is about no role. */
  readonly roles: readonly string[];
  /** Tables, or columns as `table.column`. */
  readonly about: readonly string[];
  /** Says more of `about`, which is shown before it. */
  readonly remark?: string;
  /** Stands alone. */
  readonly text?: string;
}

type OfRole = Omit<Observation, "roles">;

const KIND_OF_PUBLIC: Record<Suspicion["strength"], FindingKind> = {
  recognised: "public secret",
  possible: "public in doubt",
  name: "public name",
};

export function observationsOf(review: Review): Observation[] {
  const gains = (review.comparison?.gains ?? []).map(
    ({ roles, names, message }): Observation => ({ kind: "gain", roles, about: names, remark: message }),
  );
  return [
    ...review.matrices.flatMap(publicColumns),
    ...review.matrices.flatMap(behindViews),
    ...review.roles.flatMap((role) => ofRole(role).map((each) => ({ ...each, roles: [nameOf(role)] }))),
    ...gains,
    ...ofLog(review).map((each) => ({ ...each, roles: [] })),
  ];
}

function publicColumns({ roles, rows }: Matrix): Observation[] {
  return rows.flatMap(({ table, column, suspicion, cells }) => {
    const seeing = roles.filter((_, at) => cells[at]?.level === "public").map(nameOf);
    if (!suspicion || seeing.length === 0) return [];
    const kind = KIND_OF_PUBLIC[suspicion.strength];
    return { kind, roles: seeing, about: [`${table}.${column}`], remark: suspicion.reason };
  });
}

/** No warning covers these: the role has no rule for the table, so there is no mask to undo. */
function behindViews({ roles, rows }: Matrix): Observation[] {
  return rows.flatMap(({ table, column, suspicion, cells }) =>
    roles.flatMap((role, at): Observation | [] => {
      const cell = cells[at];
      if (suspicion?.strength !== "recognised" || cell?.level !== "indirect" || cell.own !== "no access") return [];
      return { kind: "behind a view", roles: [nameOf(role)], about: [`${table}.${column}`], remark: cell.note };
    }),
  );
}

function ofRole(role: RoleReview): OfRole[] {
  const { view, database } = role;
  const notes = notesOf(view, (sql) => database.scrubber.sql(sql)).flatMap((note): OfRole[] =>
    // Roles scrub different columns, and each of those is to be said once.
    note.kind === "scrub" ? note.about.map((name) => ({ kind: "scrub", about: [name] })) : [note],
  );
  const pin = hasDrifted(view) ? "drift" : view.pin === undefined && "no pin";
  return [
    ...warningsOf(view.role, view.disclosure),
    // The page has no SQL to paste.
    ...database.advice.map(({ kind, about, text }) => ({ kind, about, text: text.replace(/:$/, ": see `check`.") })),
    ...database.keyWarnings.map((text): OfRole => ({ kind: "no key", about: [], text })),
    ...notes,
    ...computedFromMasked(role),
    ...singlingOut(role),
    ...(pin ? [{ kind: pin, about: [] } as const] : []),
  ];
}

function computedFromMasked({ view, database }: RoleReview): OfRole[] {
  const { tables } = view.disclosure;
  const isGuarded = ({ table, column }: StoredColumn): boolean | undefined =>
    tables.get(table)?.columns.some((each) => each.name === column && !isPublic(each)) ??
    database.suspicions.get(table)?.has(column);
  return tables.items.flatMap((table) =>
    table.columns.flatMap((column): OfRole | [] => {
      if (table.summary || column.computed === undefined) return [];
      const masked = othersBehind(table, column, view)
        // What the table itself derives from has findings of its own.
        .filter((source) => isGuarded(source) && !tracedReads(table).some(({ relation }) => relation === source.table))
        .map((source) => (source.table === table.name ? source.column : `${source.table}.${source.column}`));
      if (masked.length === 0) return [];
      const remark = `reads ${masked.join(", ")}, as ${database.scrubber.sql(column.computed)}`;
      return { kind: "computed from masked", about: [`${table.name}.${column.name}`], remark };
    }),
  );
}

function singlingOut({ people }: RoleReview): OfRole[] {
  return people.flatMap(({ table, findings }) =>
    findings.map(({ traits, alone, rows }): OfRole => {
      const isOwn = traits.every(({ path }) => path.length === 0);
      const about = traits.map((trait) => (isOwn ? `${table.name}.${trait.column.name}` : traitName(trait)));
      const how = traits.length > 1 ? "together enough to set" : "enough to set";
      return {
        kind: "singles out",
        about,
        remark: `${how} ${figure(alone)} of ${figure(rows)} rows of ${table.name} apart${traits.some(({ column }) => column.mask) ? ", even after masking" : ""}`,
      };
    }),
  );
}

function ofLog({ policy, activity }: Review): OfRole[] {
  const kinds: OfRole[] = [];
  if (!activity) kinds.push({ kind: "no log", about: [] });
  if (activity?.damage) kinds.push({ kind: "damaged log", about: [], text: `In the audit log, ${activity.damage}` });
  if (policy.audit_key_file === undefined) kinds.push({ kind: "unchained log", about: [] });
  else if (activity?.unchained) {
    const text = `${figure(activity.unchained)} of ${counted(activity.summary.calls, "call")}.`;
    kinds.push({ kind: "unchained lines", about: [], text });
  }
  return kinds;
}
