import { homedir } from "node:os";
import { join } from "node:path";
import type { ClientName } from "./client-names.ts";
import { applicationSettings, claudeDesktopFile, devinFolder } from "./user-files.ts";

export type Entry = Record<string, unknown>;

/** How one MCP client wants to be told of a server. */
export interface ClientFormat {
  readonly title: string;
  readonly syntax: "json" | "toml";
  /** The top-level key that holds the servers. */
  readonly section: string;
  /** Text that the client would replace with a variable's value. None of them has a way to escape it. */
  readonly expands?: RegExp;
  /** The file that applies to all of the user's projects. */
  userFile(): string;
  /** What an entry needs beside `command` and `args`. */
  readonly stdio?: Entry;
  /** Hands variables of the client's own environment to the server. Absent if the client cannot. */
  forward?(variables: readonly string[]): Entry;
  /** Absent if the client's file takes only local servers. */
  readonly remote?: {
    at(url: string): Entry;
    /** Sends the token that the client finds under this name. */
    bearer(variable: string): Entry;
    /** Signs in as a client that the identity provider knows already. Absent if the file has no key for that. */
    registered?(clientId: string): Entry;
    /** The client asks its user for the token, and does not read the environment. */
    readonly prompts?: boolean;
  };
}

type Reference = (variable: string) => string;
const plain: Reference = (variable) => `\${${variable}}`;
const prefixed: Reference = (variable) => `\${env:${variable}}`;
const prompted: Reference = (variable) => `\${input:${variable}}`;

const envBlock = (refer: Reference) => (variables: readonly string[]) => ({
  env: Object.fromEntries(variables.map((variable) => [variable, refer(variable)])),
});
const header = (refer: Reference) => (variable: string) => ({
  headers: { Authorization: `Bearer ${refer(variable)}` },
});
const oauthBlock = (clientId: string): Entry => ({ oauth: { clientId } });

const USUAL = { syntax: "json", section: "mcpServers", expands: /\$\{.+\}/ } as const;
const { env } = process;

export const CLIENTS: Readonly<Record<ClientName, ClientFormat>> = {
  "claude-code": {
    title: "Claude Code",
    ...USUAL,
    userFile: () => join(env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
    stdio: { type: "stdio" },
    forward: envBlock(plain),
    remote: { at: (url) => ({ type: "http", url }), bearer: header(plain), registered: oauthBlock },
  },
  "claude-desktop": {
    title: "Claude Desktop",
    syntax: "json",
    section: "mcpServers",
    userFile: () => claudeDesktopFile(),
  },
  cursor: {
    title: "Cursor",
    ...USUAL,
    userFile: () => join(homedir(), ".cursor", "mcp.json"),
    stdio: { type: "stdio" },
    forward: envBlock(prefixed),
    remote: { at: (url) => ({ url }), bearer: header(prefixed), registered: (id) => ({ auth: { CLIENT_ID: id } }) },
  },
  devin: {
    title: "Devin Desktop",
    ...USUAL,
    userFile: () => join(devinFolder(), "mcp_config.json"),
    forward: envBlock(prefixed),
    remote: { at: (url) => ({ url }), bearer: header(prefixed), registered: (id) => ({ oauthClientId: id }) },
  },
  windsurf: {
    title: "Windsurf",
    ...USUAL,
    userFile: () => join(homedir(), ".codeium", "windsurf", "mcp_config.json"),
    forward: envBlock(prefixed),
    remote: { at: (serverUrl) => ({ serverUrl }), bearer: header(prefixed) },
  },
  vscode: {
    title: "VS Code",
    ...USUAL,
    section: "servers",
    userFile: () => join(applicationSettings(), "Code", "User", "mcp.json"),
    stdio: { type: "stdio" },
    forward: envBlock(prefixed),
    remote: { at: (url) => ({ type: "http", url }), bearer: header(prompted), registered: oauthBlock, prompts: true },
  },
  codex: {
    title: "Codex",
    syntax: "toml",
    section: "mcp_servers",
    userFile: () => join(env.CODEX_HOME || join(homedir(), ".codex"), "config.toml"),
    forward: (variables) => ({ env_vars: variables }),
    remote: {
      at: (url) => ({ url }),
      bearer: (variable) => ({ bearer_token_env_var: variable }),
      registered: (id) => ({ oauth: { client_id: id } }),
    },
  },
  gemini: {
    title: "Gemini CLI",
    ...USUAL,
    expands: /\$(\w|\{.+\})/,
    userFile: () => join(env.GEMINI_CLI_HOME || homedir(), ".gemini", "settings.json"),
    forward: envBlock(plain),
    remote: {
      at: (httpUrl) => ({ httpUrl }),
      bearer: header(plain),
      registered: (clientId) => ({ oauth: { enabled: true, clientId } }),
    },
  },
};
