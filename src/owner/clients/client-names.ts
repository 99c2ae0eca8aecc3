export const CLIENT_NAMES = [
  "claude-code",
  "claude-desktop",
  "cursor",
  "devin",
  "windsurf",
  "vscode",
  "codex",
  "gemini",
] as const;

export type ClientName = (typeof CLIENT_NAMES)[number];
