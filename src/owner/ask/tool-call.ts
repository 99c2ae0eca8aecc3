import type { Client } from "@modelcontextprotocol/client";
import { messageOf } from "../../errors.ts";
import { CALL_TIMEOUT_MS } from "../call-timeout.ts";
import { counted } from "../counted.ts";

export interface ToolCall {
  readonly tool: string;
  readonly input: Readonly<Record<string, unknown>>;
  readonly refused: boolean;
  /** One line: what came back, or why nothing did. */
  readonly summary: string;
}

/** The parts of any tool's data that a summary mentions. */
interface Data {
  readonly row_count?: number;
  readonly truncated?: boolean;
  readonly masked_columns?: readonly string[];
  readonly tables?: readonly unknown[];
  readonly text?: string;
  readonly columns?: readonly unknown[];
  readonly matches?: boolean;
}

/** The standard tools wrap their data; the basic ones do not. */
type AnyReply = Data & { readonly data?: Data | null; readonly error?: string | { readonly message: string } | null };

/** `text` is what the model gets. A call that fails is told to the model too, so that it can try another. */
export async function callTool(
  server: Client,
  tool: string,
  input: Record<string, unknown>,
): Promise<{ call: ToolCall; text: string }> {
  try {
    const result = await server.callTool({ name: tool, arguments: input }, { timeout: CALL_TIMEOUT_MS });
    const text = result.content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
    const reply = (result.structuredContent ?? { error: text }) as AnyReply;
    const reason = typeof reply.error === "string" ? reply.error : reply.error?.message;
    return { call: { tool, input, refused: Boolean(reason), summary: reason ?? summarise(reply.data ?? reply) }, text };
  } catch (error) {
    return { call: { tool, input, refused: true, summary: messageOf(error) }, text: messageOf(error) };
  }
}

function summarise({ row_count, truncated, masked_columns = [], tables, text, columns, matches }: Data): string {
  if (matches !== undefined) return matches ? "the fingerprint matches" : "the fingerprint differs";
  if (tables) return counted(tables.length, "table");
  if (text !== undefined) return counted(text.split("\n").filter((line) => /^(?!--)./.test(line)).length, "table");
  if (row_count === undefined) return columns ? counted(columns.length, "column") : "answered";
  const masked = masked_columns.length > 0 ? `; ${counted(masked_columns.length, "column")} masked` : "";
  return `${counted(row_count, "row")}${truncated ? ", and more left out" : ""}${masked}`;
}
