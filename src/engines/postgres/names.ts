export const PUBLIC = "public";

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Right only with standard_conforming_strings on, which every transaction sets. */
export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function qualifiedSql(schema: string, name: string): string {
  return `${quoteName(schema)}.${quoteName(name)}`;
}

const PART = '"(?:[^"]|"")+"|[^."][^.]*';
const ONE_OR_TWO_PARTS = new RegExp(`^(?:(${PART})\\.)?(${PART})$`);
export const unquote = (part: string): string =>
  part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part;

/** How a policy writes tables and functions: with their schema, unless that is the default one. */
export class PolicyNames {
  readonly defaultSchema: string;
  /** The policy names that schema itself. */
  readonly isChosen: boolean;

  constructor(chosen?: string) {
    this.defaultSchema = chosen ?? PUBLIC;
    this.isChosen = chosen !== undefined;
  }

  /** A part with a dot is quoted, so that no two objects share a name. */
  of(schema: string | undefined, name: string): string {
    const parts = schema === undefined || schema === this.defaultSchema ? [name] : [schema, name];
    return parts.map((part) => (/\.|^"/.test(part) ? quoteName(part) : part)).join(".");
  }

  /** The reverse of `of`, with the schema written out. */
  toSql(policyName: string): string {
    const { schema = this.defaultSchema, name } = this.partsOf(policyName);
    return qualifiedSql(schema, name);
  }

  partsOf(policyName: string): { schema: string | undefined; name: string } {
    const [, schema, name = policyName] = ONE_OR_TWO_PARTS.exec(policyName) ?? [];
    return { schema: schema && unquote(schema), name: unquote(name) };
  }

  /** First the name exactly as it is stored, then as SQL would read it: folded to lower case unless quoted. */
  spellings(written: string): string[] {
    const [, schema, name] = ONE_OR_TWO_PARTS.exec(written) ?? [];
    const fold = (part: string): string =>
      part.startsWith('"') ? unquote(part) : part.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
    const parsed = name === undefined ? [] : [unquote, fold].map((as) => this.of(schema && as(schema), as(name)));
    return [written, ...parsed, this.of(undefined, written)];
  }
}

/** Such a name is a catalog's, unless the owner has a table called that. */
export function looksLikeCatalog(name: string): boolean {
  return /^(pg_|information_schema\.)/i.test(name);
}
