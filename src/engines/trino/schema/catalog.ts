import { hash } from "node:crypto";
import { tracedReads } from "../../../disclosure/disclosure.ts";
import type { SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import { ConfigError } from "../../../errors.ts";
import type { Deadline } from "../../../guard/deadline.ts";
import { SchemaChanged } from "../../../guard/query.ts";
import { didYouMean } from "../../../nearest-name.ts";
import { quoteName, quoteText } from "../tokens.ts";
import type { TrinoClient } from "../wire/client.ts";
import { type Place, relationsIn, relationsSql, textOf } from "./catalog-rows.ts";
import { type Relation, toSourceColumn } from "./relation.ts";
import { type StoredColumns, storedColumnsOf } from "./stored-columns.ts";
import { readsOfViews } from "./view-reads.ts";

export interface Cluster {
  /** As version() gives it. */
  readonly version: string;
  /** The connector of each catalog that the account can see. */
  readonly connectors: ReadonlyMap<string, string>;
}

/** One schema of one catalog, as it was at one moment. */
export class Catalog {
  readonly name: string;
  readonly schemaName: string;
  readonly cluster: Cluster;
  readonly byName: ReadonlyMap<string, Relation>;
  readonly schema: SourceSchema;
  readonly #stored = new Map<Relation, StoredColumns>();

  /** Returns `known` itself if nothing has changed. */
  static async read(client: TrinoClient, deadline: Deadline, known?: Catalog): Promise<Catalog> {
    const cluster = known?.cluster ?? (await readCluster(client, deadline));
    const place = placeOf(client.catalog, client.schema, cluster);
    const [rows, comments] = await Promise.all([
      client.rows(relationsSql(place), { deadline }),
      client.rows(
        `SELECT table_name, comment FROM system.metadata.table_comments WHERE catalog_name = ${quoteText(place.catalog)} ` +
          `AND schema_name = ${quoteText(place.schema)} AND comment IS NOT NULL ORDER BY 1`,
        { deadline },
      ),
    ]);
    if (rows.length === 0) await refuseMissingSchema(client, deadline);
    const relations = withoutSecret(relationsIn(rows, place), client);
    const version = hash("sha256", JSON.stringify([relations.map(textOf), comments]));
    if (known?.schema.version === version) return known;
    return new Catalog(place, cluster, relations, new Map(comments as [string, string][]), version);
  }

  private constructor(
    place: Place,
    cluster: Cluster,
    relations: Relation[],
    comments: Map<string, string>,
    version: string,
  ) {
    this.name = place.catalog;
    this.schemaName = place.schema;
    this.cluster = cluster;
    this.byName = new Map(relations.map((relation) => [relation.name, relation]));
    const reads = readsOfViews(relations);
    const toSource = (relation: Relation): SourceRelation => ({
      name: relation.name,
      sqlName: quoteName(relation.name),
      kind: relation.kind,
      comment: comments.get(relation.name),
      columns: [...relation.columns.values()].map(toSourceColumn),
      foreignKeys: [],
      ...(relation.kind === "view" && { reads: reads.get(relation) }),
      ...(relation.columns.size === 0 && {
        broken: "the cluster cannot describe it, or the connected account may not read it.",
      }),
    });
    this.schema = { version, relations: relations.map(toSource) };
  }

  get connector(): string {
    return this.cluster.connectors.get(this.name) as string;
  }

  relationOf({ name }: { readonly name: string }): Relation {
    const relation = this.byName.get(name);
    if (!relation) throw new SchemaChanged();
    return relation;
  }

  storedColumnsOf(table: { readonly name: string }): StoredColumns {
    const relation = this.relationOf(table);
    const stored = this.#stored.get(relation) ?? storedColumnsOf(relation, this.byName);
    this.#stored.set(relation, stored);
    return stored;
  }

  /** Only Hive marks partition keys, so with another connector any table may be partitioned. */
  mayBePartitioned(table: { readonly name: string }): boolean {
    return (
      this.connector !== "hive" ||
      [...this.relationOf(table).columns.values()].some(({ isPartitionKey }) => isPartitionKey)
    );
  }

  /** Whether these tables, and what the views among them read, are still as they are described here. */
  async isCurrent(
    client: TrinoClient,
    deadline: Deadline,
    tables: readonly Pick<SourceRelation, "name" | "reads">[],
  ): Promise<boolean> {
    const read = tables.flatMap((table) => [
      ...this.storedColumnsOf(table).restsOn,
      ...tracedReads(table).map(({ relation }) => relation),
    ]);
    // The likes of "t$partitions" are described when asked for, but never listed.
    const names = [...new Set(read)].filter((name) => this.byName.has(name) || !name.includes("$")).sort();
    if (names.length === 0) return true;
    const expected = names.flatMap((name) => this.byName.get(name) ?? []);
    const wantsDefinitions = expected.some(({ kind }) => kind === "view");
    const place = { ...placeOf(this.name, this.schemaName, this.cluster), names, wantsDefinitions };
    const found = withoutSecret(relationsIn(await client.rows(relationsSql(place), { deadline }), place), client);
    return found.map(textOf).join() === expected.map(textOf).join();
  }
}

/** No policy can show the secret that the pseudonym key travels under. */
function withoutSecret(relations: readonly Relation[], { secretTable }: TrinoClient): Relation[] {
  return relations.filter(({ sqlName }) => sqlName !== secretTable.map(quoteName).join("."));
}

function placeOf(catalog: string, schema: string, { connectors }: Cluster): Place {
  return { catalog, schema, wantsDefinitions: true, mayHaveMaterializedViews: connectors.get(catalog) !== "hive" };
}

async function readCluster(client: TrinoClient, deadline: Deadline): Promise<Cluster> {
  const rows = await client.rows("SELECT catalog_name, connector_name, version() FROM system.metadata.catalogs", {
    deadline,
  });
  const connectors = new Map(rows.map(([name, connector]) => [String(name), String(connector)]));
  if (["system", "jmx"].includes(connectors.get(client.catalog) ?? "") || client.schema === "information_schema")
    throw new ConfigError(
      "Trino's own catalogs and information_schema are not served: they describe what a policy hides.",
    );
  if (connectors.has(client.catalog)) return { version: String(rows[0]?.[2]), connectors };
  throw new ConfigError(
    `The cluster has no catalog "${client.catalog}", or the connected account has no rights in it.${didYouMean(client.catalog, connectors.keys())}`,
  );
}

async function refuseMissingSchema(client: TrinoClient, deadline: Deadline): Promise<void> {
  const { catalog, schema } = client;
  const rows = await client.rows(`SELECT schema_name FROM ${quoteName(catalog)}.information_schema.schemata`, {
    deadline,
  });
  const names = rows.map(String);
  if (names.includes(schema)) return;
  throw new ConfigError(
    `The catalog ${catalog} has no schema "${schema}", or the connected account has no rights in it.${didYouMean(schema, names)}`,
  );
}
