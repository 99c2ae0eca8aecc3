import { DATA_ROW } from "./data-row.ts";

// The driver holds each message whole, and a query can make one of a gigabyte: a value, or an error that quotes it.
// This stage sits between the socket and the driver and lets only the start of such a value through.

const ERROR = "E".charCodeAt(0);
const NOTICE = "N".charCodeAt(0);
const LONGEST_ERROR_BYTES = 8192;

/** Asks for the next `size` bytes, of which the first `keep` are handed over. */
interface Read {
  readonly size: number;
  readonly keep: number;
}

const read = (size: number, keep = size): Read => ({ size, keep: Math.min(size, keep) });
const HEADER = read(5);

function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value);
  return bytes;
}

function* clipEach(emit: (message: Buffer) => void, maxValueBytes: () => number): Generator<Read, never, Buffer> {
  for (;;) {
    const header = yield HEADER;
    const size = header.readUInt32BE(1) - 4;
    if (size < 0) throw new Error("the server does not speak PostgreSQL's protocol");
    const body: Buffer[] = [];
    if (header[0] === DATA_ROW && size > maxValueBytes()) {
      const count = yield read(2);
      body.push(count);
      for (let left = count.readUInt16BE(); left > 0; left--) {
        const length = (yield read(4)).readInt32BE();
        const value = yield read(Math.max(length, 0), maxValueBytes());
        body.push(int32(Math.min(length, value.length)), value);
      }
    } else if (header[0] === ERROR && size > LONGEST_ERROR_BYTES) {
      body.push(yield read(size, LONGEST_ERROR_BYTES), Buffer.alloc(2));
    } else if (header[0] === NOTICE && size > maxValueBytes()) {
      body.push(yield read(size, maxValueBytes()), Buffer.alloc(2));
    } else body.push(yield read(size));
    const kept = body.reduce((sum, part) => sum + part.length, 0);
    emit(Buffer.concat([header.subarray(0, 1), int32(kept + 4), ...body]));
  }
}

/** Returns the function that takes the socket's chunks. `emit` gets whole messages. */
export function clipMessages(emit: (message: Buffer) => void, maxValueBytes: () => number): (chunk: Buffer) => void {
  const reads = clipEach(emit, maxValueBytes);
  let wanted = reads.next().value;
  let seen = 0;
  let parts: Buffer[] = [];
  return (chunk) => {
    for (let at = 0; at < chunk.length || wanted.size === 0; ) {
      // A message that is all here and too small to be cut needs no taking apart.
      const length =
        wanted === HEADER && seen === 0 && at + HEADER.size <= chunk.length ? chunk.readUInt32BE(at + 1) : 0;
      if (length >= 4 && at + length < chunk.length && length <= Math.min(LONGEST_ERROR_BYTES, maxValueBytes())) {
        emit(chunk.subarray(at, at + 1 + length));
        at += 1 + length;
        continue;
      }
      const size = Math.min(wanted.size - seen, chunk.length - at);
      if (seen < wanted.keep) parts.push(chunk.subarray(at, at + Math.min(size, wanted.keep - seen)));
      at += size;
      seen += size;
      if (seen < wanted.size) return;
      const bytes = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
      [seen, parts] = [0, []];
      wanted = reads.next(bytes).value;
    }
  };
}
