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
