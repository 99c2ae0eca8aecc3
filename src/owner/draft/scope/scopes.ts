import { ConfigError } from "../../../errors.ts";
import type { Policy } from "../../../policy/policy.ts";
import { BASE } from "../../../policy/role.ts";

/** What `--role` and `--scope` ask for. */
export interface ScopedRole {
  readonly name: string;
  /** Each `target` is `table.column`, as the owner typed it. */
  readonly scopes: readonly { readonly target: string; readonly variable: string }[];
}

/** Throws a `ConfigError` for a role that cannot be added, before any database is read. */
export function scopedRoleOf(name: string | undefined, written: readonly string[], policy: Policy): ScopedRole {
  const { file, roles } = policy;
  if (!name) throw new ConfigError("--scope adds a role. Name it with --role.");
  if (name === BASE || name === "__proto__") throw new ConfigError(`--role ${name} is reserved. Choose another name.`);
  const has = (wanted: string | undefined): boolean => roles.some((role) => role.name === wanted);
  if (has(name)) throw new ConfigError(`${file} has a role "${name}" already. Edit it, or choose another name.`);
  if (!has(undefined))
    throw new ConfigError(`${file}: the new role would extend the top level, which has no \`tables\`.`);
  if (has(BASE))
    throw new ConfigError(`${file}: no role can extend the top level while one is called base. Rename it.`);
  const scopes = written.map((scope) => {
    const [, target, variable] = /^(.+\..+?)\s*=\s*:([A-Za-z_]\w*)$/s.exec(scope.trim()) ?? [];
    if (target && variable) return { target, variable };
    throw new ConfigError(`--scope takes TABLE.COLUMN=:VARIABLE, as in customers.id=:customer. It got: ${scope}`);
  });
  return { name, scopes };
}
