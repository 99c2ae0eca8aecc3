// Positions in a policy's text, whatever its line ends are.

export function commaAfter(text: string, offset: number): number | undefined {
  const gap = /(?:\s|#[^\r\n]*(?![^\r\n]))*,/y;
  gap.lastIndex = offset;
  return gap.test(text) ? gap.lastIndex - 1 : undefined;
}

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && !"\r\n".includes(text[start - 1] as string)) start--;
  return start;
}

export function lineEnd(text: string, offset: number): number {
  let end = offset;
  while (end < text.length && !"\r\n".includes(text[end] as string)) end++;
  return end;
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? "";
}
