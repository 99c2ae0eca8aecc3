import { generateKeyPairSync, pbkdf2Sync, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SignJWT } from "jose";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { makeCertificates } from "../../../support/certificates.ts";
import { run } from "../../../support/command.ts";
import { tempFolder } from "../../../support/files.ts";
import { freePort } from "../../../support/postgres-cluster.ts";
import { describeOnTrino } from "../../../support/trino.ts";
import { TrinoCluster } from "../../../support/trino-cluster.ts";
import { bounds, clientOf, failureOf } from "../mock-coordinator.ts";

const PASSWORD = "open: sésame";

describeOnTrino(() => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const tokenOf = (user, expiry = "1h") =>
    new SignJWT().setProtectedHeader({ alg: "RS256" }).setSubject(user).setExpirationTime(expiry).sign(privateKey);
  const whoAmI = (more = "", target) => clientOf(address + more, target).rows("SELECT current_user", bounds());
  const causeOf = async (work) => (await failureOf(work)).details.forOwner;
  let cluster;
  let address;

  /** A command that prints the next of `secrets` each time. */
  function printing(...secrets) {
    const file = join(tempFolder(), "secrets");
    writeFileSync(file, `${secrets.join("\n")}\n`);
    return { passwordCommand: `head -n 1 '${file}'; sed -i.old 1d '${file}'` };
  }

  beforeAll(async () => {
    const certificates = makeCertificates();
    const port = await freePort();
    const salt = randomBytes(16);
    const hash = pbkdf2Sync(PASSWORD, salt, 1000, 64, "sha1");
    cluster = await TrinoCluster.create(tempFolder(), {
      coordinator: {
        "http-server.https.enabled": true,
        "http-server.https.port": port,
        "http-server.https.keystore.path": "etc/server.pem",
        "http-server.authentication.type": "PASSWORD,JWT",
        "http-server.authentication.jwt.key-file": "etc/jwt.pem",
        // For `start`, which asks over HTTP whether the node is up.
        "http-server.authentication.allow-insecure-over-http": true,
      },
      files: {
        "etc/server.pem": ["server.key", "server.crt"].map((name) => readFileSync(certificates(name))).join(""),
        "etc/rules.json": JSON.stringify({
          system_session_properties: [
            { user: "owner", allow: true },
            { property: "query_max_run_time", allow: true },
          ],
        }),
        "etc/jwt.pem": publicKey.export({ type: "spki", format: "pem" }),
        "etc/password-authenticator.properties": "password-authenticator.name=file\nfile.password-file=etc/passwords\n",
        "etc/passwords": `me:1000:${salt.toString("hex")}:${hash.toString("hex")}\n`,
      },
    });
    await cluster.start({ nodes: ["coordinator"] });
    address = `trino://me@localhost:${port}/tpch/tiny?ssl-ca=${encodeURIComponent(certificates("ca.crt"))}`;
  });
  afterAll(() => cluster?.stop());
  afterEach(() => vi.unstubAllEnvs());

  test("a password from the environment", async () => {
    vi.stubEnv("TRINO_PASSWORD", PASSWORD);
    expect(await whoAmI()).toEqual([["me"]]);
  });

  test("a token from the environment", async () => {
    vi.stubEnv("TRINO_TOKEN", await tokenOf("me"));
    expect(await whoAmI()).toEqual([["me"]]);
  });

  test("a password from the command", async () => {
    expect(await whoAmI("", printing(PASSWORD))).toEqual([["me"]]);
  });

  test("a token from the command, which replaces one that has expired", async () => {
    const command = printing(await tokenOf("me", "-1h"), await tokenOf("me"));
    expect(await whoAmI("&auth=bearer", command)).toEqual([["me"]]);
  });

  test("init and connect leave a token out of the URL, and name the variable that then takes it", async () => {
    const db = `${address.replace("me@", `owner:${await tokenOf("owner")}@`)}&auth=bearer`;
    const options = { cwd: tempFolder() };
    expect((await run(["init", "--db", db, "--tables", "region"], options)).stderr).toContain(
      "Put that in TRINO_TOKEN",
    );
    const { stdout } = await run(["connect", "cursor", "--db", db, "--policy", "policy.yaml"], options);
    expect(Object.keys(JSON.parse(stdout).mcpServers["private-db"].env)).toEqual(["TRINO_TOKEN"]);
  });

  test("no password, or a wrong one", async () => {
    expect(await causeOf(whoAmI())).toMatch("missing, wrong or expired");
    vi.stubEnv("TRINO_PASSWORD", "wrong");
    expect(await causeOf(whoAmI())).toMatch("missing, wrong or expired");
  });

  test("someone else's token", async () => {
    vi.stubEnv("TRINO_TOKEN", await tokenOf("you"));
    expect(await causeOf(whoAmI())).toMatch("someone else's");
  });

  test("a user who may not set the scan cap runs nothing without it", async () => {
    vi.stubEnv("TRINO_PASSWORD", PASSWORD);
    const capped = clientOf(address).rows("SELECT 1", bounds({ maxScanMb: 1 }));
    expect(await causeOf(capped)).toMatch("Let the user set the session properties");
  });

  test("a coordinator that dies in mid-result gives no answer", async () => {
    vi.stubEnv("TRINO_PASSWORD", PASSWORD);
    const sql = "SELECT b FROM UNNEST(sequence(1, 10000)) AS t(a), UNNEST(sequence(a, a + 9999)) AS u(b)";
    const statement = await clientOf(address).start(sql, bounds());
    let stopping;
    const reading = statement.read(() => {
      stopping ??= cluster.stop();
      return true;
    });
    expect(await failureOf(reading)).toMatchObject({ code: "DATABASE_UNAVAILABLE" });
    await stopping;
  });
});
