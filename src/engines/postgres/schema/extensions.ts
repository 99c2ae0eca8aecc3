import type { TypeRow } from "./catalog-sql.ts";
import type { FunctionRow } from "./code-sql.ts";
import type { ColumnType } from "./types.ts";

/** These declare functions immutable that run the SQL they are given, or read the table or file that it names. */
export const UNSAFE_EXTENSIONS = ["postgis_raster", "postgis_tiger_geocoder", "address_standardizer", "xml2"];

/** With the first two a function is for the server to call, and trusts its arguments. One that gives void has an effect. */
const SUSPECT_TYPES = ["internal", "cstring", "void"];
/** PostGIS hands the text that these take to PROJ, which opens any file that it names. */
const TRANSFORMS = /^(st|postgis)_\w*transform/;

const isSafe = (extension: string | null): boolean => extension !== null && !UNSAFE_EXTENSIONS.includes(extension);

/** What the installed extensions offer that works on a caller's own values, and reads nothing else. */
export class Extensions {
  readonly names: readonly string[];
  /** A query may cast to these, whether or not the policy lists their extension. */
  readonly types: readonly TypeRow[];
  /** A query may call those whose extension the policy lists. */
  readonly functions: ReadonlySet<FunctionRow>;

  constructor(
    names: readonly string[],
    functions: readonly FunctionRow[],
    types: readonly TypeRow[],
    typeOf: (oid: string) => ColumnType,
  ) {
    this.names = names;
    this.types = types.filter(
      ({ kind, inner, extension, hasImmutableInput }) =>
        kind === "b" && inner === null && isSafe(extension) && hasImmutableInput,
    );

    // A query names a function, and the server picks what that name means. It reads a string for a regclass before
    // its pick can be checked, and takes a call for a cast if a type has the name. So such names are left out whole.
    const fullName = ({ schema, name }: FunctionRow | TypeRow): string => JSON.stringify([schema, name]);
    const isPlain = ({ base, namesObjects }: ColumnType): boolean =>
      base === "record" || !(namesObjects || SUSPECT_TYPES.includes(base));
    const leftOut = new Set([
      ...functions.filter((each) => each.overloadsBuiltIn || !each.types.map(typeOf).every(isPlain)).map(fullName),
      ...types.filter(({ extension }) => extension === null).map(fullName),
    ]);
    const opensFiles = ({ name, types }: FunctionRow): boolean =>
      TRANSFORMS.test(name) && types.some((oid) => typeOf(oid).base === "text");
    this.functions = new Set(
      functions.filter(
        (each) => each.isImmutable && isSafe(each.extension) && !leftOut.has(fullName(each)) && !opensFiles(each),
      ),
    );
  }
}
