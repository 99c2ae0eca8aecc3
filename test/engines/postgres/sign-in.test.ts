import { createHmac, pbkdf2Sync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { TLSSocket } from "node:tls";
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { statement } from "../../../src/engines/postgres/wire/client.ts";
import { openClient } from "../../../src/engines/postgres/wire/open-client.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { usePgEnvironment } from "../../support/environment.ts";
import { describePostgres } from "../../support/postgres.ts";

const int32 = (value) => Buffer.from(new Int32Array([value]).buffer).reverse();
const message = (type, ...parts) => {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
};
const request = (code, text = "") => message("R", int32(code), text);
const READY = message("Z", "I");
const WELCOME = Buffer.concat([request(0), READY]);
const [CLEAR, MD5, KERBEROS] = [request(3), request(5, "salt"), request(7)];
const SCRAM = request(10, "SCRAM-SHA-256\0\0");
const SCRAM_PLUS = request(10, "SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0");

const nonceIn = (first) => /,r=(.*)/s.exec(first)[1];
const challengeFor = (first) => `r=${nonceIn(first)}x,s=${btoa("salt")},i=1`;
const challenge = ([first]) => request(11, challengeFor(first));
/** SCRAM's last step, from a server that knows `password`. */
const proof =
  (password) =>
  ([first, final]) => {
    const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
    const signed = [`n=*,r=${nonceIn(first)}`, challengeFor(first), /c=.*(?=,p=)/s.exec(final.slice(5))[0]].join();
    const signature = hmac(hmac(pbkdf2Sync(password, "salt", 1, 32, "sha256"), "Server Key"), signed);
    return Buffer.concat([request(12, `v=${signature.toString("base64")}`), WELCOME]);
  };

// The stand-in needs no cluster, but its certificate needs the same tools as one.
describePostgres("signing in to a server that does not play fair", () => {
  let file;
  beforeAll(() => {
    file = makeCertificates();
  });
  beforeEach(() => usePgEnvironment());

  /** Gives `replies` in turn, the first to the start-up message. `heard` is all that came after that message. */
  async function standIn(replies, { tlsAnswer = "S", tls = {} } = {}) {
    const heard = [];
    const closings = [];
    const credentials = { key: readFileSync(file("server.key")), cert: readFileSync(file("server.crt")), ...tls };
    const names = [];
    const talk = (socket) => {
      let turn = 0;
      socket.on("error", () => {});
      socket.on("data", (bytes) => {
        if (turn > 0) heard.push(String(bytes));
        const reply = replies[turn++];
        if (reply) socket.write(typeof reply === "function" ? reply(heard) : reply);
      });
    };
    const server = createServer((socket) => {
      closings.push(new Promise((resolve) => socket.on("error", () => {}).on("close", resolve)));
      socket.once("readable", () => {
        const first = socket.read();
        const asksForTls = first.length === 8;
        if (asksForTls) socket.write(tlsAnswer);
        else socket.unshift(first);
        if (!(asksForTls ? tlsAnswer === "S" : first[0] === 22)) return talk(socket);
        const secure = new TLSSocket(socket, { isServer: true, ...credentials });
        talk(secure.on("secure", () => names.push(secure.servername)));
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    const connect = (query) =>
      openClient({ address: `postgres://me:SECRET@localhost:${server.address().port}/d?hostaddr=127.0.0.1&${query}` });
    /** "signed in" or the error, once the server has heard all that was sent. */
    const outcome = async (query) => {
      const signedIn = (client) => client.end().then(() => "signed in");
      const text = await connect(query).then(signedIn, (error) => error.message);
      await Promise.all(closings);
      return text;
    };
    return { heard, names, connect, outcome };
  }

  test.each([
    ["channel_binding=require", "in clear", CLEAR],
    ["channel_binding=require", "as MD5", MD5],
    ["channel_binding=require", "by SCRAM without binding", SCRAM],
    [
      "channel_binding=require",
      "with binding after the list's end",
      request(10, "SCRAM-SHA-256\0\0SCRAM-SHA-256-PLUS\0\0"),
    ],
    ["channel_binding=require&sslmode=disable", "with binding but no TLS", SCRAM_PLUS],
    ["channel_binding=require", "not at all", WELCOME],
    ["require_auth=scram-sha-256", "in clear", CLEAR],
    ["require_auth=scram-sha-256", "as MD5", MD5],
    ["require_auth=scram-sha-256", "not at all", WELCOME],
    ["require_auth=!password,!md5", "as MD5", MD5],
    ["require_auth=!none", "not at all", WELCOME],
    ["require_auth=none", "by SCRAM", SCRAM],
  ])("with %s, one that asks %s is sent nothing", async (query, _, asking) => {
    const { outcome, heard } = await standIn([asking, WELCOME]);
    expect(await outcome(query)).toContain(query.split("=")[0]);
    expect(heard).toEqual([]);
  });

  test.each([
    ["says that it is ready at once", [READY], "without finishing"],
    ["welcomes us after SCRAM's first step", [SCRAM, WELCOME], "steps of the sign-in"],
    ["welcomes us without its proof", [SCRAM, challenge, WELCOME], "steps of the sign-in"],
    ["says that it is ready without its proof", [SCRAM, challenge, READY], "without finishing"],
    ["proves another password", [SCRAM, challenge, proof("other")], "signature does not match"],
    ["changes from SCRAM to a clear password", [SCRAM, CLEAR, WELCOME], "steps of the sign-in"],
    ["wants Kerberos", [KERBEROS], "such as Kerberos"],
    ["wants OAuth", [request(10, "OAUTHBEARER\0\0")], "or OAuth"],
    ["sends a message of no length", [Buffer.from("E\0\0\0\0")], "does not speak"],
  ])("one that %s is not trusted", async (_, replies, cause) => {
    const { outcome, heard } = await standIn(replies);
    expect(await outcome("")).toContain(cause);
    expect(heard.join()).not.toContain("SECRET");
  });

  test("one that asks for the password after the sign-in is sent none", async () => {
    const { connect, heard } = await standIn([SCRAM, challenge, proof("SECRET"), CLEAR, READY]);
    const client = await connect("require_auth=scram-sha-256");
    await expect(client.exchange(statement("SELECT 1"))).rejects.toThrow("steps of the sign-in");
    expect(heard.join()).not.toContain("SECRET");
  });

  test.each([
    ["", "p=tls-server-end-point,"],
    ["channel_binding=require", "p=tls-server-end-point,"],
    ["channel_binding=disable", "n,,"],
  ])("with ?%s, SCRAM starts with %s", async (query, start) => {
    const { outcome, heard } = await standIn([SCRAM_PLUS, challenge, proof("SECRET")]);
    expect(await outcome(query)).toBe("signed in");
    expect(heard[0]).toContain(start);
  });

  test("a password that is wrong over TLS is not sent again without it", async () => {
    const { outcome, heard } = await standIn([CLEAR, message("E", "SFATAL\0C28P01\0Mwrong\0\0")]);
    expect(await outcome("")).toBe("wrong");
    expect(heard).toHaveLength(1);
  });

  describe("TLS", () => {
    test.each([
      ["bytes follow its yes", "sslmode=require", { tlsAnswer: `S${WELCOME}` }, "no valid answer"],
      ["it says no", "sslmode=require", { tlsAnswer: "N" }, "does not support SSL"],
      ["it does not confirm the protocol", "sslnegotiation=direct", {}, "did not confirm"],
      [
        "it is too old",
        "sslmode=require&ssl_min_protocol_version=TLSv1.3",
        { tls: { maxVersion: "TLSv1.2" } },
        "TLS failed",
      ],
    ])("is given up when %s", async (_, query, options, cause) => {
      const { outcome, heard } = await standIn([CLEAR, WELCOME], options);
      expect(await outcome(query)).toContain(cause);
      expect(heard).toEqual([]);
    });

    test("starts at once with sslnegotiation=direct", async () => {
      const { outcome } = await standIn([WELCOME], { tlsAnswer: "N", tls: { ALPNProtocols: ["postgresql"] } });
      expect(await outcome("sslnegotiation=direct")).toBe("signed in");
    });

    test("names the host unless sslsni=0", async () => {
      const { outcome, names } = await standIn([WELCOME]);
      for (const query of ["", "sslsni=0"]) await outcome(query);
      expect(names).toEqual(["localhost", false]);
    });
  });

  test("one that says nothing is left after connect_timeout", async () => {
    expect(await (await standIn([])).outcome("connect_timeout=1")).toContain("within connect_timeout");
  });
});
