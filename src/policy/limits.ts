export const DEFAULT_LIMITS = {
  max_rows: 200,
  timeout_ms: 10_000,
  max_response_bytes: 32_000,
  max_cell_bytes: 4000,
  max_memory_mb: 1024,
  max_temp_mb: 2048,
  max_scan_mb: 102_400,
  workers: 2,
  seal_timeout_ms: 120_000,
  max_staleness_ms: 0,
  max_lookups_per_hour: 60,
};

export type Limits = typeof DEFAULT_LIMITS;
