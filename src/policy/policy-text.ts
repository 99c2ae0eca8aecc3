import { type Document, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import * as z from "zod";
import { ConfigError, type ErrorAt, messageOf, type PolicyPath } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import { type PolicyDocument, policyDocument } from "./document.ts";
import { type Expanded, expandAliases, isMergeKey, markerOf, plainValueOf } from "./expand-aliases.ts";

/** Common results of pasting from a chat or a web page. The parser's own message for them names the wrong cause. */
const SLIPS = [
  [/^```/m, "this line is a Markdown fence. Remove it."],
  [/^ *\u00A0|:\u00A0/m, "this line has a no-break space. Use plain spaces."],
  [/^[ \t]*\/[/*]/m, "a comment starts with #, also in JSON."],
] as const;

/** Parses and validates YAML, and so JSON too. */
export function parsePolicyText(text: string, file: string): { document: PolicyDocument; errorAt: ErrorAt } {
  const lineCounter = new LineCounter();
  // Duplicate keys are found in `keepNamesAsWritten`: the library's own check is quadratic in the number of tables.
  const options = { lineCounter, prettyErrors: false, stringKeys: true, uniqueKeys: false };
  const yaml = parseDocument(text, options);
  const errorAtOffset = (offset: number, cause: string): ConfigError =>
    new ConfigError(`${file}:${lineCounter.linePos(offset).line}: ${cause}`);
  const errorAtNode = (node: unknown, cause: string): ConfigError =>
    errorAtOffset((isNode(node) && node.range?.[0]) || 0, cause);

  const [syntaxError] = [...yaml.errors, ...yaml.warnings];
  if (syntaxError) {
    const slip = SLIPS.find(([pattern]) => pattern.test(text));
    const offset = slip ? text.search(slip[0]) : syntaxError.pos[0];
    throw errorAtOffset(offset, `not valid YAML or JSON: ${slip?.[1] ?? syntaxError.message}`);
  }

  let root: Expanded;
  let value: unknown;
  try {
    keepNamesAsWritten(yaml, errorAtNode);
    root = expandAliases(yaml.contents, errorAtNode);
    value = plainValueOf(root) ?? {};
  } catch (error) {
    throw error instanceof ConfigError ? error : errorAtOffset(0, messageOf(error));
  }
  const errorAt: ErrorAt = (path, cause) =>
    errorAtNode(markerAt(root, path), path.length > 0 ? `${path.join(".")}: ${cause}` : cause);
  const parsed = policyDocument.safeParse(value);
  if (parsed.success) return { document: parsed.data, errorAt };

  // A misspelt key also shows up as a missing one; the misspelling is the cause.
  const { issues } = parsed.error;
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  const [key] = unknown?.keys ?? [];
  if (unknown && key !== undefined) {
    throw errorAt([...unknown.path, key], `unknown key.${didYouMean(key, keysAt(unknown.path))}`);
  }
  throw errorAt(issues[0]?.path ?? [], issues[0]?.message.replace(/^Invalid input: /, "") ?? "not a policy");
}

/** Every list in a policy holds names, so `[2024, null]` means the columns of those names. No key may be lost. */
function keepNamesAsWritten(yaml: Document, errorAt: (node: unknown, cause: string) => ConfigError): void {
  visit(yaml, {
    Seq(_, list) {
      for (const item of list.items) if (isScalar(item) && item.source) item.value = item.source;
    },
    Map(_, map) {
      const keys = map.items.map(({ key }) => key);
      const [, secondMerge] = keys.filter(isMergeKey);
      if (secondMerge) throw errorAt(secondMerge, "duplicate key <<. List the anchors in one: <<: [*one, *two]");
      const seen = new Set<unknown>();
      for (const key of keys) {
        if (!isScalar(key) || isMergeKey(key)) continue;
        if (key.value === "__proto__") throw errorAt(key, '"__proto__" cannot be a key. Write it as __PROTO__.');
        if (seen.has(key.value)) throw errorAt(key, `duplicate key "${key.value}". Keep one of the two.`);
        seen.add(key.value);
      }
    },
  });
}

/** The last key or item on the path that exists. One that is inherited stands at its anchor. */
function markerAt(root: Expanded, path: PolicyPath): unknown {
  let { members } = root;
  let marker: unknown;
  for (const step of path) {
    const member = members.get(String(step));
    if (!member) break;
    marker = markerOf(member);
    members = member.value.members;
  }
  return marker;
}

function keysAt(path: PolicyPath): string[] {
  let schema: unknown = policyDocument;
  for (const step of path) {
    schema = schema instanceof z.ZodRecord ? schema.valueType : (schema as z.ZodObject).shape?.[String(step)];
    while (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodPrefault) {
      schema = schema.unwrap();
    }
    if (schema === undefined) return [];
  }
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}
