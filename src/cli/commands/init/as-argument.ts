/** For a command that the owner will paste. A name that each shell would quote its own way is left to them. */
export function asArgument(file: string): string {
  if (/^[\p{L}\p{N}_./-]+$/u.test(file)) return file;
  return /^[\p{L}\p{N}_./ :-]+$/u.test(file) ? `"${file}"` : "FILE";
}
