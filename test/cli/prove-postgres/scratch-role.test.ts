import { readFileSync, writeFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { run } from "../../support/command.ts";
import { writePolicy } from "../../support/files.ts";
import { asRole, describePostgres, runSql, sharedPostgres, writePostgres } from "../../support/postgres.ts";
import { ALL, ID } from "./clinic.ts";

const PEOPLE = "CREATE TABLE people (id int, pay int); INSERT INTO people VALUES (1, 2)";
/** On a twin, it logs where it was called from, and whether its role has any attribute or membership. */
const WITNESSES = `${PEOPLE};
  CREATE FUNCTION witness(place text, n int DEFAULT 0) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN
    IF current_database() LIKE 'private%' THEN
      RAISE LOG 'witness:%:%', place, (SELECT rolsuper OR rolcreaterole OR rolcreatedb
        OR oid IN (SELECT member FROM pg_auth_members) FROM pg_roles WHERE rolname = session_user);
    END IF;
    RETURN 1;
  END$$;
  CREATE TABLE indexed AS SELECT 1 AS n; CREATE INDEX ON indexed (witness('index', n));
  CREATE VIEW probed AS SELECT witness('view') AS n;
  CREATE MATERIALIZED VIEW listed AS SELECT witness('listed') AS n;
  CREATE MATERIALIZED VIEW unlisted AS SELECT witness('unlisted', n) AS n FROM indexed`;

describePostgres("the role that runs the schema's code on the scratch server", () => {
  let cluster;
  let db;
  beforeAll(async () => {
    cluster = await sharedPostgres();
    db = await writePostgres(`${WITNESSES}; CREATE ROLE admin LOGIN CREATEDB CREATEROLE PASSWORD 'admin';
      CREATE ROLE writer LOGIN CREATEDB PASSWORD 'writer' IN ROLE pg_write_server_files;
      CREATE ROLE bypasser LOGIN CREATEDB BYPASSRLS PASSWORD 'bypasser';
      CREATE ROLE aloof LOGIN CREATEDB CREATEROLE NOINHERIT PASSWORD 'aloof';
      CREATE ROLE keeper LOGIN CREATEDB PASSWORD 'keeper'; ALTER DATABASE db1 OWNER TO keeper`);
  });

  async function prove(served, scratch, tables = { people: ID }) {
    const result = await run(["prove", "--db", served, "--scratch", scratch, "--policy", writePolicy({ tables })]);
    const made = "SELECT datname FROM pg_database UNION SELECT rolname FROM pg_roles";
    expect((await runSql(db, made)).flat().filter((name) => name.startsWith("private"))).toEqual([]);
    return result;
  }

  test.each(["a superuser", "a role with CREATEROLE"])("is not %s", async (who) => {
    const before = readFileSync(cluster.log, "utf8").length;
    const scratch = who === "a superuser" ? db : asRole(db, "admin");
    const { status, stderr } = await prove(db, scratch, { people: ID, probed: ALL, listed: ALL });
    expect(status, stderr).toBe(0);
    const log = readFileSync(cluster.log, "utf8").slice(before);
    expect(new Set(log.match(/(?<=witness:)\w+:[tf]/g))).toEqual(new Set(["index:f", "view:f", "listed:f"]));
  });

  test.each(["writer", "keeper", "bypasser"])(
    "is not the %s, who has other rights and cannot make a role",
    async (role) => {
      expect(await prove(db, asRole(db, role))).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("only CREATEDB"),
      });
    },
  );

  test("is not made by a role that could not end its sessions", async () => {
    expect(await prove(db, asRole(db, "aloof"))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('ALTER ROLE "aloof" INHERIT'),
    });
  });

  test("where a new role cannot log in, only a schema without code is built", async () => {
    writeFileSync(cluster.fileOf("data/pg_hba.conf"), "host all postgres 127.0.0.1/32 scram-sha-256\n");
    await cluster.stop();
    await cluster.start();
    expect(await prove(await writePostgres(PEOPLE), db)).toMatchObject({ status: 0 });
    const withView = await writePostgres(`${PEOPLE}; CREATE VIEW one AS SELECT 1 AS n`);
    expect(await prove(withView, db)).toMatchObject({ status: 2, stderr: expect.stringContaining("only CREATEDB") });
  });
});
