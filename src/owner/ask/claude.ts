import Anthropic from "@anthropic-ai/sdk";
import { ConfigError, messageOf } from "../../errors.ts";

const MOST_TOKENS = 16_000;
const RETRIES = 3;

export type Model = (
  request: Pick<Anthropic.MessageCreateParams, "system" | "tools" | "messages">,
) => Promise<Anthropic.Message>;

/** The API gave no reply, for a reason that the owner's settings do not explain. */
export class ModelFailure extends Error {}

/** Its calls throw a `ModelFailure`, or a `ConfigError` for a wrong key or model. */
export function claude(model: string): Model {
  const apiKey = process.env.ANTHROPIC_API_KEY?.trim();
  if (!apiKey) {
    throw new ConfigError(
      "`ask` needs an Anthropic API key in ANTHROPIC_API_KEY. Without one, `query` shows what an assistant would " +
        "get, and `connect` sets up an assistant that you already use.",
    );
  }
  const api = new Anthropic({ apiKey, maxRetries: RETRIES });
  return async (request) => {
    try {
      const reply = await api.messages.create({ model, max_tokens: MOST_TOKENS, ...request });
      if (!Array.isArray(reply.content)) throw new Error("it is not a message");
      return reply;
    } catch (error) {
      const explained = explain(error, model);
      // A proxy's error, or that for a bad header, may quote the key.
      explained.message = explained.message.replaceAll(apiKey, "***");
      throw explained;
    }
  };
}

function explain(error: unknown, model: string): Error {
  if (error instanceof Anthropic.APIConnectionError) {
    return new ModelFailure(`Cannot reach the Anthropic API: ${error.message} Check the network, and try again.`);
  }
  if (!(error instanceof Anthropic.APIError)) {
    return new ModelFailure(`No whole reply came from the Anthropic API: ${messageOf(error)}. Try again.`);
  }
  switch (error.status) {
    case 401:
      return new ConfigError("The Anthropic API rejected the key in ANTHROPIC_API_KEY.");
    case 404:
      return new ConfigError(`The Anthropic API has no model "${model}". Choose another with --model.`);
    case 429:
      return new ModelFailure(`The key is over its rate limit, after ${RETRIES} retries. Try again later.`);
    case 529:
      return new ModelFailure(`The Anthropic API is overloaded, after ${RETRIES} retries. Try again later.`);
    default:
      return new ModelFailure(`The Anthropic API answered ${error.status}: ${error.apiMessage ?? "no reason given"}`);
  }
}
