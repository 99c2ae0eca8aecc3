import { expect, test } from "vitest";
import { connect, run } from "../support/command.ts";
import { tempFolder, writePolicy } from "../support/files.ts";
import { describePostgres, PASSWORD, writePostgres } from "../support/postgres.ts";
import { report, SINGLING_OUT, TOWNS, townsPolicy } from "../support/report.ts";

describePostgres("on PostgreSQL", () => {
  test("`report` finds the same columns as on SQLite, and shows no value or password", async () => {
    const db = await writePostgres(`${TOWNS}
      CREATE SCHEMA hr;
      CREATE TABLE hr."Employees" (id uuid PRIMARY KEY, remote boolean, profile json, hired date);
      INSERT INTO hr."Employees" SELECT gen_random_uuid(), i = 1, '{}', date '2020-01-01' + i FROM generate_series(1, 9) i;
      UPDATE hr."Employees" SET profile = json_build_object('badge', hired, 'team', 1);`);
    const roles = Object.fromEntries(SINGLING_OUT.map(([name, customer]) => [name, townsPolicy(customer)]));
    roles.hr = { tables: { "hr.Employees": { public_columns: "all" } } };
    for (const key of ["badge", "team"])
      roles[key] = { tables: { "hr.Employees": { masks: { profile: { json_keys: [key] } } } } };
    const policy = writePolicy({ database: db, roles });
    const { call } = await connect(["--policy", policy, "--role", "hr"]);
    await call("execute_safe_query", { query: "UPDATE city SET label = $a$SECRET$a$, region = E'\\'SECRET'" });

    const { page, rows } = await report(policy);
    const findings = (at) => rows(`#role-${at} .singled-out`).map((cells) => cells.slice(1, 3));
    expect(SINGLING_OUT.map((_, at) => findings(at))).toEqual(SINGLING_OUT.map(([, , expected]) => expected));
    expect(findings(SINGLING_OUT.length)).toContainEqual(["hired", "9 of 9"]);
    expect([1, 2].map((at) => findings(SINGLING_OUT.length + at))).toEqual([
      [["profile json_keys(badge)", "9 of 9"]],
      [],
    ]);
    expect(rows(".refusals")[0][2]).toBe("UPDATE city SET label = ?, region = ?");
    expect(page).not.toMatch(/SECRET|Counting failed/);
    expect(page).not.toContain(PASSWORD);
  });

  test("`report` warns of the role's rights, as `check` does", async () => {
    const policy = writePolicy({ database: await writePostgres(TOWNS), tables: { city: { public_columns: ["id"] } } });
    expect((await run(["check", "--policy", policy])).stdout).toContain("more rights than the policy needs");
    const { texts, page } = await report(policy);
    expect(texts(".findings .medium li")).toEqual([expect.stringContaining("more rights than the policy needs")]);
    expect(page).not.toContain("GRANT");
  });

  test("`connect` leaves the password out, and its command works once the client supplies it", async () => {
    const [db, policy, home] = [await writePostgres(TOWNS), writePolicy(townsPolicy({})), tempFolder()];
    const printed = await run(["connect", "cursor", "--policy", policy, "--db", db], { env: { HOME: home } });
    expect(db).toContain(encodeURIComponent(PASSWORD));
    expect(printed.stdout + printed.stderr).not.toContain(encodeURIComponent(PASSWORD));
    const [, ...args] = JSON.parse(printed.stdout).mcpServers["private-db"].args;
    const { call } = await connect(args, { env: { HOME: home, PGPASSWORD: PASSWORD } });
    expect((await call("execute_safe_query", { query: "SELECT count(*) FROM city" })).data.rows).toEqual([[100]]);
  });
});
