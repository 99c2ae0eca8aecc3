/** For `ask` and `relay`. The server enforces the policy's deadlines, which may be longer than the SDK's default. */
export const CALL_TIMEOUT_MS = 3_600_000;
