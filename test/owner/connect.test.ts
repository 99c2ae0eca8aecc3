import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, onTestFinished, test } from "vitest";
import { withoutPassword } from "../../src/address.ts";
import { CLIENTS } from "../../src/owner/clients/clients.ts";
import { lastingPaths } from "../../src/owner/clients/lasting-paths.ts";
import { merge } from "../../src/owner/clients/merge.ts";
import { localServer, oauthServer, remoteServer } from "../../src/owner/clients/registration.ts";
import { CLI, run } from "../support/command.ts";
import { readAudit, tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const folder = tempFolder();
const db = writeSqlite(SHOP, join(folder, "my shop.db"));
const policy = writePolicy({ ...SHOP_POLICY, database: "my shop.db" }, join(folder, "policy.yaml"));
const URL_GIVEN = "https://db.example.com/mcp";
const NODE = lastingPaths({ node: process.execPath, script: CLI, calledAs: CLI, searchPath: process.env.PATH }).node;
const variable = (name) => `\${${name}}`;

/** Runs in a home folder of its own, so that no real client's file is touched. */
async function connect(args, { home = tempFolder(), env } = {}) {
  const unset = {
    APPDATA: "",
    LOCALAPPDATA: "",
    XDG_CONFIG_HOME: "",
    CLAUDE_CONFIG_DIR: "",
    CODEX_HOME: "",
    GEMINI_CLI_HOME: "",
  };
  const ran = await run(["connect", ...args], {
    cwd: folder,
    env: { ...unset, HOME: home, USERPROFILE: home, ...env },
  });
  const document = ran.stdout && (args[0] === "codex" ? parseToml : JSON.parse)(ran.stdout);
  const servers = document.mcpServers ?? document.servers ?? document.mcp_servers;
  return { ...ran, home, document, entry: servers?.["private-db"] };
}

/** As a desktop client starts a server: from another folder, with no PATH. */
async function start({ command, args }, env) {
  const client = new Client({ name: "test", version: "1" });
  const bare = { command, args, env: { PATH: "", ...env }, cwd: tempFolder(), stderr: "ignore" };
  await client.connect(new StdioClientTransport(bare));
  onTestFinished(() => client.close());
  return async (query) =>
    (await client.callTool({ name: "execute_safe_query", arguments: { query } })).structuredContent.data;
}

const SETTINGS = { darwin: "Library/Application Support", win32: "AppData/Roaming" }[process.platform] ?? ".config";

const DEVIN = process.platform === "win32" ? "AppData/Roaming/devin" : ".config/devin";
/** A socket folder where no server listens. */
const NO_SERVER = `/shop?host=${encodeURIComponent(tempFolder())}`;

describe("a local server", () => {
  test.each([
    ["claude-code", ".claude.json", "mcpServers"],
    ["claude-desktop", `${SETTINGS}/Claude/claude_desktop_config.json`, "mcpServers"],
    ["cursor", ".cursor/mcp.json", "mcpServers"],
    ["devin", `${DEVIN}/mcp_config.json`, "mcpServers"],
    ["windsurf", ".codeium/windsurf/mcp_config.json", "mcpServers"],
    ["vscode", `${SETTINGS}/Code/User/mcp.json`, "servers"],
    ["codex", ".codex/config.toml", "mcp_servers"],
    ["gemini", ".gemini/settings.json", "mcpServers"],
  ])("%s gets absolute paths, in %s", async (client, file, section) => {
    const { status, home, document } = await connect([client, "--policy", "policy.yaml", "--write"]);
    expect(status).toBe(0);
    const entry = { command: NODE, args: [CLI, "serve", "--policy", policy] };
    expect(document).toMatchObject({ [section]: { "private-db": entry } });
    expect((client === "codex" ? parseToml : JSON.parse)(readFileSync(join(home, file), "utf8"))).toEqual(document);
  });

  test("starts in a bare environment with the settings that MCP_* variables gave; nothing is written", async () => {
    const log = join(tempFolder(), "calls.log");
    const withoutDatabase = writePolicy(SHOP_POLICY);
    const env = { MCP_POLICY_PATH: withoutDatabase, MCP_DB_PATH: "my shop.db", MCP_MAX_ROWS: "2", MCP_AUDIT_PATH: log };
    const { entry, home } = await connect(["claude-desktop"], { env });
    const query = await start(entry);
    expect((await query("SELECT id, email FROM customers ORDER BY id")).rows).toEqual([
      [1, null],
      [2, null],
    ]);
    expect(readAudit(log)).toHaveLength(1);
    expect(readdirSync(home)).toEqual([]);
  });

  test.each([
    ["claude-code", { env: { SHOP: variable("SHOP"), MCP_PSEUDONYM_KEY: variable("MCP_PSEUDONYM_KEY") } }],
    ["cursor", { env: { SHOP: variable("env:SHOP"), MCP_PSEUDONYM_KEY: variable("env:MCP_PSEUDONYM_KEY") } }],
    ["codex", { env_vars: ["SHOP", "MCP_PSEUDONYM_KEY"] }],
    ["claude-desktop", {}],
  ])("%s is told the variables that the server needs, and not their values", async (client, forwarded) => {
    const file = writePolicy({ database: variable("SHOP"), tables: { customers: { masks: { email: "pseudonym" } } } });
    const ran = await connect([client, "--policy", file], { env: { SHOP: db, MCP_PSEUDONYM_KEY: KEY } });
    const { type, command, args, ...rest } = ran.entry;
    expect(rest).toEqual(forwarded);
    expect(ran.stderr).toContain("SHOP, MCP_PSEUDONYM_KEY");
    expect(ran.stdout + ran.stderr).not.toContain(KEY);
  });

  test("the variable that names the audit key's file is passed on", async () => {
    const key = writePolicy(KEY);
    const file = writePolicy({
      database: db,
      audit_key_file: variable("AUDIT_KEY"),
      tables: { orders: { public_columns: "all" } },
    });
    const { entry } = await connect(["codex", "--policy", file], { env: { AUDIT_KEY: key } });
    expect(entry.env_vars).toEqual(["AUDIT_KEY"]);
  });

  test("a URL's password is left out", async () => {
    const env = { MCP_DB_PATH: `postgres://reader:SECRET@/shop?host=${encodeURIComponent(tempFolder())}` };
    const { stdout, stderr, entry } = await connect(["cursor", "--policy", policy], { env });
    expect(stdout + stderr).not.toContain("SECRET");
    expect(entry.args.at(-1)).toMatch(/^postgres:\/\/reader@\/shop\?host=/);
    expect(entry.env).toEqual({ PGPASSWORD: variable("env:PGPASSWORD") });
  });

  test("windsurf gets Devin Desktop's file once that is installed", async () => {
    const home = tempFolder();
    mkdirSync(join(home, DEVIN), { recursive: true });
    const { document, stderr } = await connect(["windsurf", "--policy", policy, "--write"], { home });
    expect(JSON.parse(readFileSync(join(home, DEVIN, "mcp_config.json"), "utf8"))).toEqual(document);
    expect([existsSync(join(home, ".codeium")), stderr]).toEqual([false, expect.stringContaining("older Windsurf")]);
  });

  test("a password command goes into the entry with its variables, in the place of PGPASSWORD", async () => {
    const command = `echo "${variable("VAULT")}" $HOME`;
    const args = ["gemini", "--policy", policy, "--db", `postgres://ada:SECRET@${NO_SERVER}`];
    const env = { PGPASSWORD: "SECRET", VAULT: "SECRET" };
    const { entry, stdout, stderr } = await connect([...args, "--password-command", command], { env });
    expect([entry.args.slice(-2), entry.env]).toEqual([["--password-command", command], { VAULT: variable("VAULT") }]);
    expect(stderr).toContain("put the command in a script");
    expect(stdout + stderr).not.toContain("SECRET");
    expect(stderr).not.toContain("Set PGPASSWORD");
  });

  test("a client that passes on no variable gets the driver's settings, and none of its secrets", async () => {
    const secrets = { PGPASSWORD: "SECRET", PGDATABASE: "postgres://ada:hunter2@/shop" };
    const plain = { PGUSER: "ada", PGOPTIONS: "-c search_path=app", PGSSLKEY: "/run/secrets/ada.key" };
    const env = { ...secrets, ...plain, PGPORT: "", PGPASSFILE: "policy.yaml" };
    const args = ["claude-desktop", "--policy", policy, "--db", `postgres://${NO_SERVER}`];
    const { entry, stderr } = await connect(args, { env });
    expect(entry.env).toEqual({ ...plain, PGPASSFILE: policy });
    expect(stderr).toContain("will lack PGPASSWORD, PGDATABASE.");
  });

  test("a query's name is too long once it has 60 characters with the server's", async () => {
    const queries = Object.fromEntries([40, 49, 50].map((length) => ["q".repeat(length), { sql: "SELECT 1" }]));
    const options = ["--policy", writePolicy({ ...SHOP_POLICY, database: db, queries })];
    const lengths = ({ stdout, stderr }) =>
      [...(stdout + stderr).matchAll(/drop the query (q+)/g)].map(([, name]) => name.length);
    expect(lengths(await run(["check", ...options]))).toEqual([50]);
    expect(lengths(await run(["serve", ...options]))).toEqual([50]);
    expect(lengths(await connect(["cursor", ...options, "--name", "db"]))).toEqual([]);
    expect(lengths(await connect(["cursor", ...options, "--name", "n".repeat(20)]))).toEqual([40, 49, 50]);
  });

  test.each([
    ["postgres://ada:p%40ss@db:5432/shop", "postgres://ada@db:5432/shop"],
    ["postgres://ada:p@s:s@db/shop?sslmode=require", "postgres://ada@db/shop?sslmode=require"],
    ["postgres://db/shop?password=x&user=ada&pass%77ord=y&sslpassword=z", "postgres://db/shop?user=ada"],
    ["postgres://ada@[::1]:5432/shop", "postgres://ada@[::1]:5432/shop"],
  ])("%s is printed as %s", (url, printed) => expect(withoutPassword(url)).toBe(printed));

  test.each([
    [["cursor"], "No policy"],
    [["cursor", "--policy", policy, "--db", "missing.db"], "missing.db"],
    [["cursor", "--policy", policy, "--role", "nobody"], "no role"],
    [["cursor", "--policy", policy, "--db", "postgres://ada:1/SECRET@db/shop"], "ambiguous"],
    [["cursor", "--policy", policy, "--name", "a.b"], "--name"],
    [["gemini", "--policy", policy, "--var", "team=$USER"], "as a variable"],
    [["emacs"], "claude-code"],
    [["cursor", "--url", "db.example.com"], "--url takes"],
    [["cursor", "--url", "https://ada:SECRET@db.example.com/mcp"], "--url takes no"],
    [["cursor", "--url", "https://db.example.com/mcp?token=SECRET"], "--url takes no"],
    [["claude-desktop", "--url", URL_GIVEN, "--oauth"], "Connectors"],
    [["cursor", "--url", URL_GIVEN, "--client-id", "app"], "goes with --oauth"],
    [["cursor", "--url", URL_GIVEN, "--oauth", "--client-id", ""], "--client-id takes"],
    [["windsurf", "--url", URL_GIVEN, "--oauth", "--client-id", "app"], "no key for a client id"],
  ])("a mistake prints nothing and says why (%#)", async (args, cause) => {
    const { status, stdout, stderr } = await connect(args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toContain(cause);
    expect(stderr).not.toContain("SECRET");
  });

  test.each(["claude-code", "claude-desktop", "cursor", "windsurf"])("the example for %s is current", (client) => {
    const example = JSON.parse(readFileSync(new URL(`../../examples/clients/${client}.json`, import.meta.url), "utf8"));
    const args = ["/opt/private-db-mcp/dist/cli.js", "serve", "--policy", "/srv/shop/policy.yaml"];
    const { entry } = localServer(CLIENTS[client], "private-db", { command: "/usr/local/bin/node", args }, []);
    expect(example).toEqual({ mcpServers: { "private-db": entry } });
  });
});

describe("a remote server", () => {
  const bearer = (prefix) => ({ Authorization: `Bearer ${variable(`${prefix}PRIVATE_DB_MCP_TOKEN`)}` });
  test.each([
    ["claude-code", { type: "http", url: URL_GIVEN, headers: bearer("") }],
    ["cursor", { url: URL_GIVEN, headers: bearer("env:") }],
    ["windsurf", { serverUrl: URL_GIVEN, headers: bearer("env:") }],
    ["vscode", { type: "http", url: URL_GIVEN, headers: bearer("input:") }],
    ["codex", { url: URL_GIVEN, bearer_token_env_var: "PRIVATE_DB_MCP_TOKEN" }],
    ["gemini", { httpUrl: URL_GIVEN, headers: bearer("") }],
    ["claude-desktop", { command: NODE, args: [CLI, "relay", URL_GIVEN, "--token-env", "PRIVATE_DB_MCP_TOKEN"] }],
  ])("%s finds the token itself", async (client, expected) => {
    const ran = await connect([client, "--url", "https://db.example.com"], { env: { PRIVATE_DB_MCP_TOKEN: "SECRET" } });
    expect(ran.entry).toEqual(expected);
    expect(ran.stdout + ran.stderr).not.toContain("SECRET");
  });

  test.each([
    ["claude-code", { type: "http", url: URL_GIVEN, oauth: { clientId: "app" } }],
    ["cursor", { url: URL_GIVEN, auth: { CLIENT_ID: "app" } }],
    ["devin", { url: URL_GIVEN, oauthClientId: "app" }],
    ["vscode", { type: "http", url: URL_GIVEN, oauth: { clientId: "app" } }],
    ["codex", { url: URL_GIVEN, oauth: { client_id: "app" } }],
    ["gemini", { httpUrl: URL_GIVEN, oauth: { enabled: true, clientId: "app" } }],
  ])("%s gets a client id under its own key", async (client, expected) => {
    const { status, entry, stderr } = await connect([
      client,
      "--url",
      URL_GIVEN,
      "--oauth",
      "--client-id",
      "app",
      "--write",
    ]);
    expect([status, entry]).toEqual([0, expected]);
    expect(stderr).not.toContain("ignored");
  });

  test("--oauth sends no token, and plain http or a role of one's own gets a warning", async () => {
    const url = "http://db.example.com/mcp";
    const { entry, stderr } = await connect(["cursor", "--url", url, "--oauth", "--role", "admin"]);
    expect(entry).toEqual({ url });
    expect(stderr).toMatch(/ignored.*anyone on the network/s);
  });
});

describe("--write", () => {
  const launch = { command: "/bin/node", args: ['C:\\a "b"\\cli.js'] };
  const local = (client, variables = []) => localServer(CLIENTS[client], "private-db", launch, variables);

  test.skipIf(process.platform === "win32")("keeps the rest, the link and the mode, and backs up once", async () => {
    const real = join(tempFolder(), "real.json");
    const before = '\uFEFF{\r\n\t// mine\r\n\t"mcpServers": {\r\n\t\t"other": { "command": "é" },\r\n\t},\r\n}';
    writeFileSync(real, before);
    chmodSync(real, 0o640);
    const link = join(tempFolder(), "mcp.json");
    symlinkSync(real, link);
    const args = ["cursor", "--policy", policy, "--write", "--file", link];
    const { entry } = await connect(args);
    expect((await connect(args)).stderr).toContain("has this already");

    const after = readFileSync(real, "utf8");
    expect(parseJsonc(after)).toEqual({ mcpServers: { other: { command: "é" }, "private-db": entry } });
    expect(after).toContain("\t// mine\r\n");
    expect(after).not.toMatch(/[^\r]\n/);
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
    const backups = readdirSync(dirname(link)).filter((name) => name.endsWith(".bak"));
    expect(backups.map((name) => readFileSync(join(dirname(link), name), "utf8"))).toEqual([before]);
  });

  test.each([
    ["cursor", '{\n"key": "SECRET"\n"b": 1}', ":3: not valid JSON"],
    ["cursor", "[]", "by hand"],
    ["cursor", '{"mcpServers": {}, "mcpServers": {"a": {}}}', "by hand"],
    ["cursor", Buffer.from("\uFEFF{}", "utf16le"), "utf-8"],
    ["codex", 'key = "SECRET"\nb = = 1', ":2: "],
    ["codex", "mcp_servers = { a = { command = 'x' } }", "by hand"],
  ])("leaves %s's file alone when it cannot be merged (%#)", async (client, before, cause) => {
    const file = join(tempFolder(), "settings");
    writeFileSync(file, before);
    const { status, stderr } = await connect([client, "--url", URL_GIVEN, "--write", "--file", file]);
    expect(status).toBe(2);
    expect(stderr).toContain(cause);
    expect(stderr).not.toContain("SECRET");
    expect(readFileSync(file)).toEqual(Buffer.from(before));
    expect(readdirSync(dirname(file))).toEqual(["settings"]);
  });

  test.each(["", "\n", "// empty", "{}"])("fills the file %j", (text) => {
    expect(parseJsonc(merge(text, "file", local("windsurf")))).toEqual({ mcpServers: { "private-db": launch } });
  });

  test("updates an entry, and keeps what the user added to it", () => {
    const old = { command: "old", url: "old", timeout: 5, env: { A: "pasted" } };
    const merged = merge(JSON.stringify({ mcpServers: { "private-db": old } }), "file", local("gemini", ["A", "B"]));
    const env = { A: "pasted", B: variable("B") };
    expect(JSON.parse(merged).mcpServers["private-db"]).toEqual({ ...launch, timeout: 5, env });
  });

  const url = new URL(URL_GIVEN);
  const oauth = { clientId: "old", callbackPort: 8080 };
  const desktop = localServer(CLIENTS["claude-desktop"], "private-db", launch, ["PGHOST"], { PGHOST: "new" });
  test.each([
    ["a new client id", oauthServer(CLIENTS.vscode, "private-db", url, "new"), "oauth", { ...oauth, clientId: "new" }],
    ["--oauth alone", oauthServer(CLIENTS.vscode, "private-db", url), "oauth", oauth],
    ["a token", remoteServer(CLIENTS.vscode, "private-db", url, "T"), "oauth", undefined],
    ["a new setting", desktop, "env", { PGHOST: "new", PGPASSWORD: "pasted" }],
  ])("%s replaces only what it outdates", (_, registration, key, expected) => {
    const { section } = registration.client;
    const before = { [section]: { "private-db": { oauth, env: { PGHOST: "old", PGPASSWORD: "pasted" } } } };
    expect(JSON.parse(merge(JSON.stringify(before), "file", registration))[section]["private-db"][key]).toEqual(
      expected,
    );
  });

  test.each([
    ['{"inputs": [{"id": "mine"}]}', ["mine", "T"]],
    ["{}", ["T"]],
  ])("VS Code asks once: %s", (text, ids) => {
    const remote = remoteServer(CLIENTS.vscode, "private-db", new URL(URL_GIVEN), "T");
    const { inputs } = JSON.parse(merge(merge(text, "file", remote), "file", remote));
    expect(inputs.map(({ id }) => id).sort()).toEqual(ids.sort());
    expect(inputs.find(({ id }) => id === "T")).toMatchObject({ type: "promptString", password: true });
  });

  test("keeps a TOML file's comments and other tables", () => {
    const head = '# mine\nmodel = "x" # fast\n\n';
    const tail = "# the next one\n[mcp_servers.private-db-2]\ncommand = 'y'\n";
    const old = `[mcp_servers."private-db"]\ncommand = "old"\n[mcp_servers.private-db.env]\nA = "pasted"\n\n`;
    const merged = merge(head + old + tail, "file", local("codex"));
    expect([merged.startsWith(head), merged.endsWith(tail)]).toEqual([true, true]);
    expect(parseToml(merged).mcp_servers["private-db"]).toEqual({ ...launch, env: { A: "pasted" } });
    expect(merge(head + tail, "file", local("codex"))).toContain(`${head + tail}\n[mcp_servers.private-db]\n`);
  });
});
