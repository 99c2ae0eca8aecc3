import { constants } from "node:os";

/** SIGBREAK is Ctrl-Break on Windows, and never comes elsewhere. */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"] as const;

/** Handles every request to stop, however often it comes. `status` is what a shell reports for that signal. */
export function onStopSignals(handle: (status: number) => void): void {
  for (const signal of STOP_SIGNALS) process.on(signal, () => handle(128 + constants.signals[signal]));
}

/**
 * Call it before writing a file. Node runs a handler only between synchronous steps, and each write here is one
 * such step. So no signal leaves a lock, a temporary file or half a file behind.
 */
export function finishWritesBeforeStopping(): void {
  onStopSignals((status) => process.exit(status));
}
