import type { Disclosure } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import { type QueryRequest, SchemaChanged } from "../../guard/query.ts";

/** An engine's last reading of its schema. */
export class KeptCatalog<Catalog extends { readonly schema: SourceSchema }> {
  readonly #readAnew: (previous: Catalog | undefined) => Promise<Catalog>;
  #last: Catalog | undefined;
  /** A reading after a failed query. Calls share it, since it may outlast their deadlines. */
  #rereading: Promise<Catalog> | undefined;

  constructor(readAnew: (previous: Catalog | undefined) => Promise<Catalog>) {
    this.#readAnew = readAnew;
  }

  async read(): Promise<Catalog> {
    this.#last = await this.#readAnew(this.#last);
    return this.#last;
  }

  async last(): Promise<Catalog> {
    return this.#last ?? this.read();
  }

  /** The one that the disclosure was made from. */
  of(disclosure: Disclosure): Catalog {
    if (this.#last?.schema.version !== disclosure.sourceVersion) throw new SchemaChanged();
    return this.#last;
  }

  /** For a query whose failure a migration may explain. Throws `SchemaChanged` if there was one. */
  async checkAgain({ scope, deadline }: QueryRequest): Promise<void> {
    this.#rereading ??= this.read().finally(() => {
      this.#rereading = undefined;
    });
    const { schema } = await deadline.race(this.#rereading);
    if (schema.version !== scope.disclosure.sourceVersion) throw new SchemaChanged();
  }
}
