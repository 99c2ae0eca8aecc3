// Every name that a connection URL may hold. docs/postgresql-connection.md says what each does.

export interface Keyword {
  /** The environment variable that gives it when the URL does not. */
  readonly variable?: string;
  /** The only values that are taken. */
  readonly values?: readonly string[];
  readonly isNumber?: boolean;
  /** Why it is refused: with any value, or with one that is not in `values`. */
  readonly unsupported?: string;
}

/** From the weakest to the strongest. */
export const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
export const TLS_VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
const NO_OAUTH = { unsupported: "Use --password-command for a token that the server takes as a password" };
const NO_SCRAM_KEYS = { unsupported: "Give the password" };

/** All of libpq 18's, with the two older spellings that it still reads. */
const LIBPQ = {
  host: { variable: "PGHOST" },
  hostaddr: { variable: "PGHOSTADDR" },
  port: { variable: "PGPORT" },
  dbname: { variable: "PGDATABASE" },
  user: { variable: "PGUSER" },
  target_session_attrs: {
    variable: "PGTARGETSESSIONATTRS",
    values: ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"],
  },
  load_balance_hosts: { variable: "PGLOADBALANCEHOSTS", values: ["disable", "random"] },
  connect_timeout: { variable: "PGCONNECT_TIMEOUT", isNumber: true },
  keepalives: { isNumber: true },
  keepalives_idle: { isNumber: true },

  password: { variable: "PGPASSWORD" },
  passfile: { variable: "PGPASSFILE" },
  require_auth: { variable: "PGREQUIREAUTH" },
  channel_binding: { variable: "PGCHANNELBINDING", values: ["disable", "prefer", "require"] },

  // Before sslmode, since PGSSLMODE overrides it.
  requiressl: { variable: "PGREQUIRESSL", values: ["0", "1"] },
  sslmode: { variable: "PGSSLMODE", values: SSL_MODES },
  ssl: { values: ["true", "1", "false", "0", "no-verify", ...SSL_MODES] },
  sslnegotiation: { variable: "PGSSLNEGOTIATION", values: ["postgres", "direct"] },
  sslrootcert: { variable: "PGSSLROOTCERT" },
  sslcrl: { variable: "PGSSLCRL" },
  sslcrldir: { variable: "PGSSLCRLDIR" },
  sslcert: { variable: "PGSSLCERT" },
  sslkey: { variable: "PGSSLKEY" },
  sslpassword: {},
  sslsni: { variable: "PGSSLSNI", values: ["0", "1"] },
  ssl_min_protocol_version: { variable: "PGSSLMINPROTOCOLVERSION" },
  ssl_max_protocol_version: { variable: "PGSSLMAXPROTOCOLVERSION" },

  options: { variable: "PGOPTIONS" },
  application_name: { variable: "PGAPPNAME" },
  fallback_application_name: {},

  // These have no effect: Node.js cannot set them, or they tune something that is never used.
  keepalives_interval: { isNumber: true },
  keepalives_count: { isNumber: true },
  tcp_user_timeout: { isNumber: true },
  client_encoding: {},
  sslcompression: {},
  krbsrvname: {},
  gsslib: {},
  gssdelegation: {},
  max_protocol_version: { variable: "PGMAXPROTOCOLVERSION", values: ["3.0", "3.2", "latest"] },

  min_protocol_version: { variable: "PGMINPROTOCOLVERSION", values: ["3.0"], unsupported: "Only 3.0 is spoken" },
  gssencmode: { variable: "PGGSSENCMODE", values: ["disable", "prefer"], unsupported: "There is no Kerberos: use TLS" },
  sslcertmode: {
    variable: "PGSSLCERTMODE",
    values: ["disable", "allow"],
    unsupported: "Node.js does not tell whether the server asked for a certificate",
  },
  replication: { values: ["false", "off", "no", "0"], unsupported: "Queries need an ordinary connection" },
  service: { variable: "PGSERVICE", unsupported: "Write the service's settings in the URL" },
  requirepeer: { variable: "PGREQUIREPEER", unsupported: "Node.js does not tell who is behind a socket" },
  sslkeylogfile: { unsupported: "TLS keys are never written out" },
  scram_client_key: NO_SCRAM_KEYS,
  scram_server_key: NO_SCRAM_KEYS,
  oauth_issuer: NO_OAUTH,
  oauth_client_id: NO_OAUTH,
  oauth_client_secret: NO_OAUTH,
  oauth_scope: NO_OAUTH,
} satisfies Record<string, Keyword>;

const OTHER_DRIVERS = {
  statement_timeout: {},
  lock_timeout: {},
  idle_in_transaction_session_timeout: {},
  query_timeout: { isNumber: true },
  sslaccept: { values: ["accept_invalid_certs"], unsupported: "To check the server, write sslmode=verify-full" },
} satisfies Record<string, Keyword>;

export type KeywordName = keyof typeof LIBPQ | keyof typeof OTHER_DRIVERS;
export const KEYWORDS: ReadonlyMap<string, Keyword> = new Map(Object.entries({ ...LIBPQ, ...OTHER_DRIVERS }));

/** What other tools and hosts put in their URLs. None of it concerns security, and none has an effect here. */
export const IGNORED = [
  "schema pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size",
  "max_connection_lifetime max_idle_connection_lifetime supa workaround",
  "uselibpqcompat binary keepAlive max idleTimeoutMillis connectionTimeoutMillis idle_timeout prepare",
  "pool_max_conns pool_min_conns default_query_exec_mode statement_cache_capacity search_path timezone TimeZone",
  "currentSchema ApplicationName prepareThreshold pool encoding prepared_statements reconnect serverVersion charset",
  "pool_max_conn_lifetime pool_max_conn_idle_time binary_parameters x-migrations-table",
  "connectTimeout socketTimeout tcpKeepAlive reWriteBatchedInserts stringtype",
  "timeout pool_size reaping_frequency conn_max_age prepared_statement_cache_size",
].flatMap((names) => names.split(" "));

/** The server's settings that libpq takes from the environment alone. */
export const SETTING_VARIABLES = { TimeZone: "PGTZ", DateStyle: "PGDATESTYLE", geqo: "PGGEQO" };

/** Every environment variable that is read. */
export const VARIABLES = [
  ...[...KEYWORDS.values()].flatMap(({ variable }) => variable ?? []),
  ...Object.values(SETTING_VARIABLES),
];
