export const TOOLSETS = {
  standard: ["inspect_schema", "execute_safe_query", "get_table_statistics", "verify_schema"],
  basic: ["list_tables", "describe_table", "run_query"],
} as const;

export const BUILT_IN_TOOLS = [...TOOLSETS.standard, ...TOOLSETS.basic] as const;

export type BuiltInTool = (typeof BUILT_IN_TOOLS)[number];
export type Toolset = keyof typeof TOOLSETS | "all";

/** Why a named query cannot have this name. The pattern is the strictest that model providers ask for. */
export function toolNameFault(name: string): string | undefined {
  if (!/^[\w-]{1,64}$/.test(name)) return "a tool's name is 1 to 64 letters, digits, _ or -.";
  return BUILT_IN_TOOLS.some((tool) => tool === name) ? "a built-in tool has this name. Choose another." : undefined;
}

/** What `connect` has a client call the server, unless it is given another name. */
export const DEFAULT_SERVER_NAME = "private-db";
/** Cursor leaves out a tool once the server's name and its own are about this long together. */
const LONG_COMBINED_NAME = 60;

export function longNameWarnings(queryNames: readonly string[], serverName = DEFAULT_SERVER_NAME): string[] {
  const room = LONG_COMBINED_NAME - 1 - serverName.length;
  return queryNames
    .filter((name) => name.length > room)
    .map(
      (name) =>
        `Some clients drop the query ${name}: with the server's name, ${serverName}, its name has ` +
        `${serverName.length + name.length} characters. Shorten it to ${room}, or give connect a shorter --name.`,
    );
}
