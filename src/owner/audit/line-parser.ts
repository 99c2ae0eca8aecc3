import * as z from "zod";
import { piecesOf } from "../../gateway/audit/chain-format.ts";
import type { AuditEntry } from "../../gateway/audit/log.ts";
import { LineSplitter } from "./line-splitter.ts";

const text = z.string().optional();
const count = z.number().optional();
/** Other keys pass, so that a later release's log stays readable. */
const entryShape = z.object({
  timestamp: z.iso.datetime({ offset: true }),
  tool: z.string(),
  decision: z.enum(["allowed", "denied", "error"]),
  sql: text,
  reason: text,
  code: text,
  role: text,
  subject: text,
  row_count: count,
  duration_ms: count,
  tables: z.array(z.string()).optional(),
  columns: z.array(z.string()).optional(),
  source_columns: z.array(z.string()).optional(),
  variables: z.record(z.string(), z.string()).optional(),
});

/** Turns a log's bytes, in pieces of any size, into entries. */
export class LineParser {
  readonly #decoder = new TextDecoder();
  readonly #onDamage: (line: number) => void;
  readonly #splitter = new LineSplitter();
  #lineNumber = 0;

  constructor(onDamage: (line: number) => void) {
    this.#onDamage = onDamage;
  }

  push(bytes: Uint8Array): AuditEntry[] {
    return this.#splitter.push(this.#decoder.decode(bytes, { stream: true })).flatMap((line) => this.#parse(line));
  }

  /** The last line, if it lacks only its line end. */
  end(): AuditEntry[] {
    return this.push(Buffer.from("\n"));
  }

  #parse(line: string): AuditEntry[] {
    this.#lineNumber++;
    const entry = toEntry(line);
    if (entry) return [entry];
    if (!line.trim()) return [];
    this.#onDamage(this.#lineNumber);
    // When one server dies in mid-line, another that shares the file appends its entry to that line.
    return piecesOf(line).flatMap((piece) => toEntry(piece) ?? []);
  }
}

function toEntry(line: string): AuditEntry | undefined {
  try {
    const entry: unknown = JSON.parse(line);
    return entryShape.safeParse(entry).success ? (entry as AuditEntry) : undefined;
  } catch {
    return undefined;
  }
}
