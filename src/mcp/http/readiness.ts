import { messageOf } from "../../errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { ofRole, roleFaultMessage } from "../../gateway/owner-log.ts";
import type { RoleState } from "../../gateway/role-probe.ts";
import { servedRoles } from "../../gateway/targets.ts";
import { readTokens, tokenFileOf } from "./token-file.ts";

/** Anyone may ask, so all who ask during a check, or this soon after it, share its findings. */
const REST_MS = 1000;

export interface Findings {
  readonly isReady: boolean;
  readonly roles: readonly RoleState[];
}

interface Check {
  /** Settles with the first role that can be served, so that another's database cannot delay it. */
  readonly isReady: Promise<boolean>;
  readonly findings: Promise<Findings>;
}

/** Whether this copy of the server can answer calls: those of at least one role. It checks only when it is asked. */
export class Readiness {
  readonly #gateway: Gateway;
  readonly #log: (message: string) => void;
  #check: Check | undefined;
  #last: Findings = { isReady: true, roles: [] };
  #toldFaults: ReadonlySet<string> = new Set();
  #isStopping = false;

  constructor(gateway: Gateway, log: (message: string) => void) {
    this.#gateway = gateway;
    this.#log = log;
  }

  async isReady(): Promise<boolean> {
    const isReady = !this.#isStopping && (await this.#currentCheck().isReady);
    return isReady && !this.#isStopping;
  }

  async findings(): Promise<Findings> {
    const findings = this.#isStopping ? this.#last : await this.#currentCheck().findings;
    return this.#isStopping ? { ...findings, isReady: false } : findings;
  }

  /** From now on the server is not ready, and nothing is checked. */
  stop(): void {
    this.#isStopping = true;
  }

  #currentCheck(): Check {
    if (this.#check) return this.#check;
    const probing = this.#probeRoles();
    const findings = probing.then(async (probes) => {
      const roles = await Promise.all(probes);
      const found = { isReady: roles.some(isServed), roles };
      this.#tellChanges(found);
      setTimeout(() => (this.#check = undefined), REST_MS).unref();
      return found;
    });
    const isReady = new Promise<boolean>((resolve) => {
      probing.then((probes) => probes.map((probe) => probe.then((state) => isServed(state) && resolve(true))));
      findings.then((found) => resolve(found.isReady));
    });
    this.#check = { isReady, findings };
    return this.#check;
  }

  /** Never rejects. A fault of the whole server is every role's. */
  async #probeRoles(): Promise<Promise<RoleState>[]> {
    const gateway = this.#gateway;
    try {
      const policy = await gateway.owner.policy();
      // While the file is damaged no token works, but a JWT does.
      if (!policy.http?.jwt) readTokens(tokenFileOf(gateway.settings.policyFile));
      gateway.checkAuditLog();
      return gateway.probeRoles(policy);
    } catch (error) {
      const roles = servedRoles(gateway.lastReadPolicy, gateway.settings);
      return roles.map(async ({ name }) => ({ role: name, fault: messageOf(error) }));
    }
  }

  #tellChanges(now: Findings): void {
    if (this.#isStopping) return;
    const before = this.#last;
    const faults = new Set(describeFaults(now));
    if (now.isReady && !before.isReady) this.#log("Ready again.");
    for (const fault of faults) if (!this.#toldFaults.has(fault)) this.#log(fault);
    const wereRefused = new Set(before.isReady ? before.roles.filter((state) => !isServed(state)).map(nameOf) : []);
    for (const role of now.roles.filter(isServed).map(nameOf)) {
      if (wereRefused.has(role)) this.#log(`Calls ${ofRole(role)} are served again.`);
    }
    this.#last = now;
    this.#toldFaults = faults;
  }
}

export function isServed({ fault }: RoleState): boolean {
  return fault === undefined;
}

function nameOf({ role }: RoleState): RoleState["role"] {
  return role;
}

/** A cause that stops every role is given once. */
function describeFaults({ isReady, roles }: Findings): string[] {
  const [cause, ...otherCauses] = new Set(roles.map(({ fault }) => fault));
  if (!isReady && otherCauses.length === 0) return [`Not ready. ${cause}`];
  const ofRoles = roles.flatMap(({ role, fault }) =>
    fault === undefined ? [] : roleFaultMessage(role, { message: fault }),
  );
  return isReady ? ofRoles : ["Not ready. No role can be served.", ...ofRoles];
}
