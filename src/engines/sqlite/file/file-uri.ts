import { pathToFileURL } from "node:url";

/**
 * The URI by which SQLite opens `path`. Node would make a Windows share's server the URI's authority, which SQLite
 * refuses. After an empty authority, SQLite hands the path to Windows as `//server/share/…`.
 */
export function fileUri(path: string, platform: NodeJS.Platform = process.platform): string {
  const isShare = platform === "win32" && /^[\\/]{2}/.test(path);
  return isShare ? `file://${path.split(/[\\/]/).map(encodeURIComponent).join("/")}` : pathToFileURL(path).href;
}
