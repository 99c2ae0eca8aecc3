export const DATA_ROW = "D".charCodeAt(0);

const COUNT_AT = 5;
const LAST_ASCII = 0x7f;

/** The values in a DataRow message. Decoding it once, and not value by value as the driver does, is much faster. */
export function valuesIn(message: Buffer): (string | null)[] {
  const whole = message.toString("latin1");
  const values: (string | null)[] = [];
  let at = COUNT_AT + 2;
  for (let left = message.readUInt16BE(COUNT_AT); left > 0; left--) {
    const length = message.readInt32BE(at);
    const start = at + 4;
    at = start + Math.max(length, 0);
    if (at > message.length) throw new Error("the server does not speak PostgreSQL's protocol");
    let bits = 0;
    for (let each = start; each < at; each++) bits |= message[each] as number;
    values.push(length < 0 ? null : bits > LAST_ASCII ? message.toString("utf8", start, at) : whole.slice(start, at));
  }
  return values;
}
