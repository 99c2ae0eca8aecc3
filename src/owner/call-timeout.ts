/** For our own MCP clients. The server enforces the owner's deadlines, which may be longer than the SDK's default. */
export const CALL_TIMEOUT_MS = 3_600_000;
