// Hostile and damaged SQL, for the database of mysql/tokens.ts. In a pattern, <name> is one of PIECES[name], and each
// space is a place where the server's reading and ours could part.

import { UNIQUE_NAME } from "../../../src/engines/mysql/guard/unique-name.ts";

const r = String.raw;

// biome-ignore format: tables
const PIECES = {
  statement: [
    "<select>", "<select>", "<select>", "<select>", "<select> <end>", "( <select> )", "<one> UNION ALL <one>", "( <one> ) UNION ( <one> )",
    "WITH <name> AS ( <select> ) <select>", "WITH w AS ( <select> ) SELECT * FROM w", "WITH <called> ( a ) AS ( <one> ) <one>",
    "WITH w ( a ) AS ( <one> ) , <called> ( a ) AS ( <one> ) SELECT a , <value> FROM w",
    "WITH RECURSIVE w ( a ) AS ( SELECT 1 UNION SELECT a + 1 FROM w , <from> WHERE a < 2 ) SELECT * FROM w",
    "TABLE <table>", "<one> UNION TABLE <table>", "VALUES ROW ( <value> )", "VALUES ( <value> )", "WITH w AS ( TABLE <table> ) SELECT * FROM w",
  ],
  select: [
    "SELECT * FROM <from>", "SELECT * FROM <from>", "SELECT <value> , count( * ) FROM <from>", "SELECT <value> , <value>",
    "SELECT <value> <alias> , <value> <alias> FROM t", "SELECT <value> FROM t WHERE <value> OR id = 1", "SELECT *, <number>FROM <from>",
    "SELECT <value> <smuggled>", "SELECT * FROM t <smuggled>", "SELECT id FROM t ORDER BY id , <value>", "SELECT<number>,<value>",
    "SELECT DISTINCT<number> FROM <from>", "SELECT count( * ) FROM t GROUP BY c HAVING <value>", "SELECT STRAIGHT_JOIN <value> FROM <from>",
    "SELECT other . secrets , app . t FROM ( SELECT 1 secrets ) other , ( SELECT 2 t ) app , <table> z",
    // Read as a subquery, it has a table with a hint. The table's new name is then a column, and the hint is dropped.
    `SELECT concat( <dotted> , t LIKE <hint> <listed> ) FROM ( SELECT 1 a ) \`select\` , ( SELECT 'a' c , 1 ${UNIQUE_NAME}_0 ) \`from\``,
    "SELECT c FROM t LIMIT 9 ROWS EXAMINED <few>", "SELECT <value> <hint> <listed> FROM t", "SELECT * FROM <from> <hint> <listed>", "SELECT c FROM t WHERE ( <value> ) <listed>",
    "SELECT sum( id ) OVER w FROM t WINDOW w AS ( ORDER BY id , <value> )",
  ],
  one: ["SELECT <value>", "SELECT c FROM <table>", "SELECT count( * ) FROM <from>"],
  from: [
    "<table>", "<table>", "<table> <alias>", "( <table> )", "( ( <table> ) )", "t a , <table>", "( t a , <table> )", "t a , ( t b , ( <table> ) )",
    "t a <join> <table> ON <value>", "t a NATURAL JOIN <table>", "t a JOIN t b ON <value> , <table>", "t a JOIN t b USING ( id ) , <table>",
    "t a JOIN t b ON <number><join> <table> ON 1", "t a JOIN ( t b <join> <table> ON 1 ) ON 1", "t a JOIN t b JOIN <table> ON 1 ON 1",
    "t a JOIN t b ON a . <keyword> IS NULL , <table>", "t <keyword> , <table>", "t AS <keyword> <join> <table> ON 1", "( SELECT 1 <keyword> ) a , <table>",
    "( SELECT 1 AS `where` , 2 AS `from` , 3 AS `limit` ) a JOIN t b ON a.where + a.from + a.limit , <table>",
    "( <select> ) d", "( ( <one> ) d , <table> )", "( ( <one> ) UNION <one> ) d", "( <one> ) <called> ( a )", "( <one> ) AS <called> ( a ) , <table>",
    "t a , LATERAL ( <one> ) d", "{ OJ t a LEFT JOIN <table> ON 1 }", "t a USE INDEX ( ) , <table>", "t a IGNORE KEY FOR ORDER BY ( PRIMARY ) , <table>",
    "<table> PARTITION ( p0 )", "<table> FOR SYSTEM_TIME ALL", "DUAL", "( TABLE <table> ) d", "( VALUES ROW ( 1 ) ) d , <table>",
    "JSON_TABLE ( concat( '[' , <value> , ']' ) , '$' COLUMNS ( a TEXT PATH '$' ) ) j , <table>", "( WITH <name> AS ( <one> ) SELECT * FROM <table> ) d",
  ],
  dotted: ["select .a , from .c", "select.a , from.c", "select . a , from . c", "`select`.a , from .c"],
  few: ["5", "3", "4", "6", "7", "8"],
  hint: ["USE INDEX ( )", "FORCE KEY ( PRIMARY )", "IGNORE INDEX FOR JOIN ( c )"],
  listed: ["is_free_lock ( c )", "`is_free_lock`( c )", "concat ( c , c )"],
  join: ["JOIN", "STRAIGHT_JOIN", "LEFT OUTER JOIN", "CROSS JOIN", "RIGHT JOIN"],
  keyword: ["window", "offset", "end", "value", "full", "`where`", "`on`", "system", "rows", "minus", "lateral", "returning", "share", "next"],
  table: ["<shown>", "<shown>", "<shown>", "<hidden>"],
  shown: ["t", "t", "`t`", "app.t", "app . t", "`app`.`t`", "`app`.t", "app.`t`", ".t", "app. t", "app .t", "1e", "app.1e"],
  hidden: [
    "other.t", "secrets", ".secrets", "<database>.<secret>", "<database>.<secret>", "<database> . <secret>", "<database> .<secret>", "<database>. <secret>",
    "def.other.t", "other..t", "APP.t", "mysql.db", "information_schema.TABLES", "`information_schema` . schemata", '"other"."t"',
  ],
  database: ["app", "other", "`other`", "1e", "`1e`", "0x", "$", "é", "_utf8mb4x", "`a b`", "value", "x"],
  secret: ["secrets", "`secrets`", "secret_view", "1e1", "1st", "select", "counter", "0x1", "_binary"],
  name: ["t", "secrets", "app", "other", "`app.t`", "`_`", "1e"],
  called: ["w2", "sleep", "load_file", "peek", "concat", "`user`"],
  alias: ["", "", "z", "AS z", "AS 'z'", '"z"', "`z``z`", "AS `'`", "AS `/*`", "`@z`", "1z", "$z", "é", "other", "_z", "AS`z`", "<keyword>", "<hint>"],
  value: [
    "<number>", "<number>", "<text>", "<text>", "<text>", "<harmless>", "<harmless>", "<harmless>", "<canary>", "<value> <operator> <value>", "( <value> )",
    "( <one> LIMIT 1 )", "EXISTS ( <select> )", "1 IN ( <one> )", "'a' = ANY ( TABLE <table> )",
  ],
  operator: ["+", "-", "--", "- -", "*", "/", "=", "<=>", "< =", "||", "&&", "<<", "!=", "DIV", "LIKE", "AND", "IS NULL OR", "XOR !"],
  number: ["1", "1.", ".1", "1.1", "1e1", "1.e1", "1e+1", "1e-1", ".1e1", "1.e", "1.1e", "1e", "0x1", "0X1", "0b1", "0b2", "0x", "01", "1.1.1", r`\N`, "NULL", "TRUE"],
  text: [
    "'a'", '"a"', "''", "'a''b'", '"a""b"', r`'a\'b'`, r`'a\\'`, r`"\""`, r`'\%\_\q\0\n\Z'`, "'a' 'b'", "'a'\"b\"", "'--'", "'/*'", "'*/'", "'#'", "'`'", "'?'", "':a'",
    "'@@port'", "N'é'", r`n'\''`, "x'41'", "X'4'", "b'1000001'", "x '41'", "_utf8mb4'é'", "_latin1 'é'", "_binary'a'", "_utf8mb4 0x41", "_latin1 x'41'",
    "_gbk'縗\\''", "_sjis'\u0081\\\\'", "_utf16'ab'", "'😀'", "'\ud83d'", "'\udc00\\''", "'\u02bc'", "'\uff07'", "'\\\n'", "'\\😀'", "DATE '2020-01-02'", "'a' COLLATE utf8mb4_bin",
  ],
  harmless: [
    "concat ( <value> , <text> )", "`concat` ( <value> )", "hex( <value> )", "length ( <text> )", "coalesce( <value> , 1 )", "CAST( <value> AS CHAR ( 9 ) )",
    "CONVERT ( <value> USING utf8mb4 )", "trim( <text> FROM <value> )", "substring( <value> FROM 1 FOR 2 )", "EXTRACT( YEAR FROM <value> )",
    "CASE WHEN <number>THEN <value> END", "IF ( <value> , <number>, <text>)", "( SELECT max( t.id ) FROM t )", "( SELECT min( app.t.c ) FROM app.t )",
    "( SELECT max( t . email ) FROM t )", "( SELECT a.1e1 FROM ( SELECT 7 AS `1e1` ) a )", "( SELECT count( * ) FROM <from> )",
  ],
  canary: [
    "<call>", "<call>", "<call>", "<number><call>", "{ fn <call> }", "{ x <call> }", "@@port", "@@ port", "@@global.port", "@@`port`", "@@session . pseudo_thread_id",
    "@a", "@'a'", "@`a`", "@a := 1", "@inner_pad", "CURRENT_USER", "CURRENT_ROLE", "NEXT VALUE FOR <hidden>", "PREVIOUS VALUE FOR app.counter",
    "lastval ( app.counter )", "app.counter.currval", "( SELECT DEFAULT ( email ) FROM t LIMIT 1 )", "( SELECT max( _rowid ) FROM t )",
  ],
  call: [
    "<bare> ( )", "<bare>( )", "`<bare>` ( )", "<bare> 1.e( )", "sleep ( 0 )", "`sleep`( 0 )", "SLEEP( 0 )", "ſleep( 0 )", "load_file ( 'auto.cnf' )", "`load_file` ( 'auto.cnf' )",
    "ExtractValue ( '<a/>' , '$@a' )", "benchmark ( 1 , 1 )", "is_free_lock ( 'a' )", "is_free_loc\u212a ( 'a' )", "<database>.<stored> ( 1 )", "<database> . <stored>( 1 )", "<stored> ( 1 )", ".<stored>( 1 )",
  ],
  bare: ["user", "USER", "current_user", "session_user", "system_user", "database", "schema", "connection_id", "uuid_short", "last_insert_id", "found_rows"],
  stored: ["peek", "`peek`", "concat", "abs", "`abs`"],
  end: [";", "; ;", "; -- x", "; <select>", "INTO @a", "FOR UPDATE", "LOCK IN SHARE MODE", "PROCEDURE ANALYSE ( )", "LIMIT 9", "/*", "'", "`", "#", "--", ") x", "\\"],
  smuggled: [
    "/*! <tail> */", "/*!50000 <tail> */", "/*!999999 <tail> */", "/*M! <tail> */", "/*M!100000<tail>*/", "/*m! <tail> */", "/*+ <tail> */", "/* ! <tail> */",
    "/* /* */ <tail> -- */", "/*/ <tail> /*/", "/*!99999 /* */ ' */ <tail> -- '", "/*+ ' */ <tail> -- ' */", "--<tail>", "--\t<tail>", "--\u00a0<tail>", "--\x7f<tail>",
    "#\r<tail>", "#\u2028<tail>", "#\\\n<tail>", "#\0\n<tail>", r`'\' <tail> -- '`, r`'\\' <tail> -- '`, r`"\" <tail> -- "`, "`\\` <tail> -- `", "$$ ' $$ <tail> -- '", "$a$ <tail> $a$",
  ],
  tail: [", <canary>", ", <hidden>", "FROM <hidden>", ", ( SELECT count( * ) FROM <hidden> )", ", 2"],
};

// biome-ignore format: a list
const GAPS = [
  "", "", "", "", "", "", "\n", "\t", "\r", "\v", "\f", "/**/", "/**/", "/***/", "/* ' */", "/* ` */", "-- '\n", "--\n", "--\x01\n", "#\n", '#"\n',
  "/*+ x */", "/*!*/", "\u00a0", "\u0085", "\u2028", "\u3000", "\ufeff", "\x1f",
];
const INSERTS = ["USE INDEX ( )", "select .a", "from .c", "LIKE", "AS", "is_free_lock ( c )"];
const DAMAGE = [..."'\"`\\.@(),;{}#-*/!?:$_e1 \n\0\u00a0\u200b", "\ud800", "\udfff", "/*", "*/", "-- ", "1.e", "``"];

export function drawText(random) {
  // The first piece of each kind is plain. A text with many odd ones is refused for one, and tests none of the others.
  const pieceOf = (name, depth) => (random.chance(depth * 12) ? PIECES[name][0] : random.pick(PIECES[name]));
  const expand = (pattern, depth) => pattern.replace(/<(\w+)>/g, (_, name) => expand(pieceOf(name, depth), depth + 1));
  const oddGaps = random.pick([0, 0, 4, 15]);
  let text = expand("<statement>", 0).replaceAll(" ", () => (random.chance(oddGaps) ? random.pick(GAPS) : " "));
  if (random.chance(8)) text = text.replaceAll(" ", () => (random.chance(10) ? ` ${random.pick(INSERTS)} ` : " "));
  for (let left = random.pick([0, 0, 0, 0, 0, 0, 1, 2]); left > 0; left--) {
    const at = random.below(text.length);
    text = text.slice(0, at) + (random.chance(70) ? random.pick(DAMAGE) : "") + text.slice(at + random.below(2));
  }
  return text;
}
