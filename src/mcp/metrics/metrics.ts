import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { ERROR_CODES } from "../../errors.ts";
import type { EndedCall } from "../../gateway/activity.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { servedRoles } from "../../gateway/targets.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Toolset } from "../../policy/tool-names.ts";
import { type Findings, isServed } from "../http/readiness.ts";
import { toolsOffered } from "../server.ts";

const PREFIX = "private_db_mcp_";
/** No tool can have brackets in its name. */
const UNKNOWN = "(unknown)";
/** Not the empty text, which Prometheus takes for a missing label. */
const TOP_LEVEL = "(top level)";
const DECISIONS = ["allowed", "denied", "error"] as const;
const REJECTION_STATUSES = [401, 403, 413, 429, 503];
const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
/** The library's gauges that are named like counters. Each is the sum of another of its metrics. */
const MISNAMED = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);

/** Counts what a gateway does. Each label's value comes from this file or from the policy, never from a request. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #gateway: Gateway;
  readonly #toolset: Toolset | undefined;
  /** The version of the policy that `#toolsByRole` is for. */
  #policy: Policy | undefined;
  #toolsByRole = new Map<string | undefined, ReadonlySet<string>>();
  readonly #timedTools = new Set<string>();

  readonly #calls = new Counter(this.#named("calls_total", "Tool calls that have ended.", "tool", "role", "decision"));
  readonly #errors = new Counter(this.#named("call_errors_total", "Calls that were denied or failed.", "code"));
  readonly #durations = new Histogram({
    ...this.#named("call_duration_seconds", "How long calls took, with their time in the queue.", "tool"),
    buckets: SECONDS,
  });
  readonly #waiting = new Gauge(this.#named("queue_waiting", "Calls that are waiting for a worker."));
  readonly #running = new Gauge(this.#named("queue_running", "Calls that hold a worker."));
  readonly #waits = new Histogram({
    ...this.#named("queue_wait_seconds", "How long calls waited for a worker."),
    buckets: SECONDS,
  });
  readonly #auditFailures = new Counter(this.#named("audit_failures_total", "Audit lines that could not be written."));
  readonly #rejections = new Counter(
    this.#named("http_rejections_total", "Requests that were turned away before they reached a tool.", "status"),
  );
  readonly #ready = new Gauge(this.#named("ready", "1 while /readyz answers 200."));
  readonly #roleReady = new Gauge(this.#named("role_ready", "1 while the role's calls can be served.", "role"));

  /** Make it before the first call, or the queue's gauges will be off. */
  constructor(gateway: Gateway, toolset: Toolset | undefined) {
    this.#gateway = gateway;
    this.#toolset = toolset;
    collectDefaultMetrics({ register: this.#registry });
    for (const name of MISNAMED) this.#registry.removeSingleMetric(name);
    for (const code of ERROR_CODES) this.#errors.inc({ code }, 0);
    for (const status of REJECTION_STATUSES) this.#rejections.inc({ status }, 0);
    gateway.activity
      .on("call", (call) => this.#countCall(call))
      .on("auditFailure", () => this.#auditFailures.inc())
      .on("waiting", (change) => this.#waiting.inc(change))
      .on("running", (change) => this.#running.inc(change))
      .on("waited", (milliseconds) => this.#waits.observe(milliseconds / 1000));
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  countRejection(status: number): void {
    this.#rejections.inc({ status });
  }

  text({ isReady, roles }: Findings): Promise<string> {
    this.#followPolicy();
    this.#ready.set(Number(isReady));
    // A role that has left the policy must not keep an alert firing.
    this.#roleReady.reset();
    for (const state of roles) this.#roleReady.set({ role: state.role ?? TOP_LEVEL }, Number(isServed(state)));
    return this.#registry.metrics();
  }

  #countCall(call: EndedCall): void {
    this.#followPolicy();
    const offered = this.#toolsByRole.get(call.role);
    const role = offered ? (call.role ?? TOP_LEVEL) : UNKNOWN;
    const tool = offered?.has(call.tool) ? call.tool : UNKNOWN;
    this.#calls.inc({ tool, role, decision: call.decision });
    this.#durations.observe({ tool }, call.milliseconds / 1000);
    if (call.code) this.#errors.inc({ code: call.code });
  }

  /** Starts each series at zero: `increase` misses the first event of one that starts at 1. */
  #followPolicy(): void {
    const policy = this.#gateway.lastReadPolicy;
    if (policy === this.#policy) return;
    this.#policy = policy;
    const roles = servedRoles(policy, this.#gateway.settings);
    this.#toolsByRole = new Map(roles.map((role) => [role.name, new Set(toolsOffered(role, this.#toolset).keys())]));
    for (const [role = TOP_LEVEL, tools] of this.#toolsByRole) {
      for (const tool of tools) for (const decision of DECISIONS) this.#calls.inc({ tool, role, decision }, 0);
      this.#calls.inc({ tool: UNKNOWN, role, decision: "error" }, 0);
      for (const tool of [...tools, UNKNOWN]) this.#startTiming(tool);
    }
  }

  #startTiming(tool: string): void {
    // For a tool that has been timed, `zero` would wipe its figures.
    if (!this.#timedTools.has(tool)) this.#durations.zero({ tool });
    this.#timedTools.add(tool);
  }

  #named<Label extends string = never>(
    name: string,
    help: string,
    ...labelNames: Label[]
  ): { name: string; help: string; labelNames: Label[]; registers: Registry[] } {
    return { name: PREFIX + name, help, labelNames, registers: [this.#registry] };
  }
}
