import fc from "fast-check";

/** Each text, and what is left of it. */
// biome-ignore format: a table
export const SCRUB_CASES = [
  ["Write to ADA.L+shop@Mail.Example.CO.UK.", "Write to [email]."],
  ["<o'brien@example.org>, (żółć@bücher.de); root@localhost", "<[email]>, ([email]); [email]"],
  ['"ada lovelace"@example.org or mailto:ada@example.org?subject=hi', "[email] or mailto:[email]"],
  ["a@b.org/c@d.org,e@f.org|Ada", "[email],[email]|Ada"],
  ["bob@www.example.org, 5551234567@sms.example, ada＠example.jp", "[email], [email], [email]"],
  ["“ada@example.org”\u00a0wrote—ada@example.org—twice", "“[email]”\u00a0wrote—[email]—twice"],
  ["メール：用户@例子.中国。次", "メール：[email]。次"],
  ["See HTTPS://ada:pw@Example.org:8080/a?b=c&d=e@f.org#g, please", "See [url], please"],
  ["(www.example.org/ada). WWW.EXAMPLE.ORG!", "([url]). [url]!"],
  ['<a href="http://10.0.0.1/x">it</a> postgres://u:p@[::1]/db', '<a href="[url]">it</a> [url]'],
  ["https:\\/\\/example.org\\/ada and example.com/in/ada.", "[url] and [url]."],
  ["From 192.168.100.200:443, 8.8.8.8. Then...10.0.0.1", "From [ip]:443, [ip]. Then...[ip]"],
  ["2001:DB8:0:0:8:800:200C:417A, [2001:db8::1]:80, ::1, fe80::, ::ffff:192.0.2.1.", "[ip], [[ip]]:80, [ip], [ip], [ip]."],
  ["device 00:1a:2b:3c:4d:5e", "device [ip]"],
  ["Call +1 (555) 123-4567, (555) 123 4567 or (5551234567).", "Call [number], [number] or ([number])."],
  ["(+44) 20 7946 0958; 01.23.45.67.89; 030/123456; [555] 123-4567", "[number]; [number]; [number]; [[number]"],
  ["4111 1111 1111 1111, 4111-1111-1111-1111, ref4111111111111111x", "[number], [number], ref[number]x"],
  ["555\u00a0123\u202f4567, 555\u2011123\u20134567, 555\u200b1234", "[number], [number], [number]"],
  ["０９０－１２３４－５６７８ and ٠١٢٣٤٥٦٧", "[number] and [number]"],
  ["Born 1990-03-01, seen 2024-03-01 12:30:45", "Born [number], seen [number] 12:30:45"],
  ...[
    "Ada Lovelace of 12 Main St paid $1,234,567.89, then 19.99 for order 123456.",
    "Open 09:00-17:30, or 10:15:30 - 11:45:00, in 2023, 2024",
    "Thanks @ada, 3 @ 4.50, std::vector, v1.2.3, notes.txt, and/or awww.so :: sad",
    "1234\n5678 [email] 😀",
  ].map((text) => [text, text]),
];

// biome-ignore format: a table
const PIECES = [
  "a", "Bc", "f", "é", "😀", "@", "＠", "a@b", ".", ".org", "www.", "http://", "://", "/", "\\/", "?", ":", "::", "1:2:3", "ab:",
  "1", "23", "456", "7890", "1.2.", "3.4", "12:30", "５", " ", " ", "\u00a0", "\n", "-", "–", "+", "(", ")", "[", "]", '"', "'", "’", ",",
];

export const nearlyAddresses = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 14, size: "max" });
