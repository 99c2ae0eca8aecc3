import type Anthropic from "@anthropic-ai/sdk";
import type { Client } from "@modelcontextprotocol/client";
import { type Model, ModelFailure } from "./claude.ts";
import { callTool, type ToolCall } from "./tool-call.ts";

const TASK =
  "Answer the user's question about their database with the tools. Your answer goes to a terminal, so keep it short " +
  "and in plain text. If the policy keeps you from answering, say so.";

interface Conversation {
  readonly server: Client;
  readonly model: Model;
  readonly maxTurns: number;
}

export interface Listener {
  onWaiting(isWaiting: boolean): void;
  onServerLog(line: string): void;
  onCall(call: ToolCall): void;
}

export interface Outcome {
  readonly answer: string;
  /** Why the answer is missing or incomplete. */
  readonly failure?: string;
}

/** Lets the model call the server's tools until it answers. */
export async function converse(question: string, conversation: Conversation, listener: Listener): Promise<Outcome> {
  const { server, model, maxTurns } = conversation;
  const system = `${TASK}\n\n${server.getInstructions()}`;
  const tools = (await server.listTools()).tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: inputSchema,
  }));
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: question }];
  try {
    for (let turn = 1; ; turn++) {
      listener.onWaiting(true);
      const reply = await model({ system, tools, messages }).finally(() => listener.onWaiting(false));
      // A reply that was cut off may end in half a tool call, which must not run.
      if (reply.stop_reason !== "tool_use") return outcomeOf(reply);
      if (turn === maxTurns) return { answer: "", failure: `No answer within ${maxTurns} turns. Raise --max-turns.` };
      const results: Anthropic.ToolResultBlockParam[] = [];
      for (const { id, name, input } of reply.content.filter((block) => block.type === "tool_use")) {
        const { call, text } = await callTool(server, name, input as Record<string, unknown>);
        listener.onCall(call);
        results.push({ type: "tool_result", tool_use_id: id, content: text, is_error: call.refused });
      }
      messages.push({ role: "assistant", content: reply.content }, { role: "user", content: results });
    }
  } catch (error) {
    if (error instanceof ModelFailure) return { answer: "", failure: error.message };
    throw error;
  }
}

function outcomeOf({ content, stop_reason }: Anthropic.Message): Outcome {
  const texts = content.flatMap((block) => (block.type === "text" ? block.text : []));
  const answer = texts.join("").trim();
  if (stop_reason === "end_turn") return answer ? { answer } : { answer, failure: "The model gave no answer." };
  if (stop_reason === "refusal") return { answer, failure: "The model declined to answer." };
  return { answer, failure: `The reply was cut off (${stop_reason}), so it is incomplete. Ask a narrower question.` };
}
