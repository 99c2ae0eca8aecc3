import type { ViewRow } from "./catalog-sql.ts";

/** What a view does with its rows, as far as the guard must know. */
export interface ViewShape {
  /** It picks rows and columns of one relation, and so keeps that relation's order. */
  readonly keepsOrder: boolean;
  /** By column number: the columns of other relations that it passes on unchanged. A UNION has several. */
  readonly origins: ReadonlyMap<number, readonly ColumnOrigin[]>;
  /** Its own ORDER BY. A number past its columns stands for an expression that it does not show. */
  readonly order: readonly { readonly number: number; readonly direction: string }[];
}

interface ColumnOrigin {
  /** "0" for an expression. */
  readonly relation: string;
  readonly number: number;
}

/** What has been read so far of the view's query, or of a subquery in it. */
class Query {
  readonly origins = new Map<number, ColumnOrigin[]>();
  readonly bySortReference = new Map<string, number>();
  readonly subqueries: Query[] = [];
  /** The number of the column being read. Its subqueries come between its :resno and its :ressortgroupref. */
  column = 0;
  sortClause = "";
  isSetOperation = false;
}

/** A fragment that is missing leaves a column without an origin, or an order unknown: slower, and no less safe. */
export function shapeOf({ outline, descendingOperators }: ViewRow): ViewShape {
  const open = [new Query()];
  for (const fragment of outline) {
    const query = open.at(-1) ?? new Query();
    const [reference = "", relation = "0", number] = fragment.match(/\d+/g) ?? [];
    if (fragment.startsWith("{QUERY")) open.push(new Query());
    else if (fragment.startsWith(":stmt_len")) open.at(-2)?.subqueries.push(open.pop() as Query);
    else if (fragment.startsWith(":resno")) query.column = Number(reference);
    else if (fragment.startsWith(":sortClause")) query.sortClause = fragment;
    else if (fragment.startsWith(":setOperations")) query.isSetOperation = true;
    else if (fragment.startsWith(":ressortgroupref")) {
      query.bySortReference.set(reference, query.column);
      query.origins.set(query.column, [{ relation, number: Number(number) }]);
    }
  }
  const view = open[0]?.subqueries[0] ?? new Query();
  const sorts = view.sortClause.matchAll(/:tleSortGroupRef (\d+) .*?:sortop (\d+) .*?:nulls_first (\w+)/g);
  const structure = outline.filter((fragment) => !fragment.startsWith(":res")).join("");
  return {
    keepsOrder: structure === "{QUERY {RANGETBLREF :stmt_len ",
    origins: new Map([...view.origins.keys()].map((number) => [number, originsOf(view, number)])),
    order: [...sorts].map(([, reference = "", operator = "", nullsFirst]) => ({
      number: view.bySortReference.get(reference) ?? 0,
      direction: `${descendingOperators.includes(operator) ? "DESC" : "ASC"} NULLS ${nullsFirst === "true" ? "FIRST" : "LAST"}`,
    })),
  };
}

function originsOf(query: Query, number: number): ColumnOrigin[] {
  if (query.isSetOperation) return query.subqueries.flatMap((arm) => originsOf(arm, number));
  return query.origins.get(number) ?? [{ relation: "0", number: 0 }];
}
