import fc from "fast-check";

/** Each text, and what is left of it. */
// biome-ignore format: a table
export const SCRUB_CASES = [
  ["Write to ADA.L+shop@Mail.Example.CO.UK.", "Write to [email]."],
  ["<o'brien@example.org>, (żółć@bücher.de); root@localhost", "<[email]>, ([email]); [email]"],
  ['"ada lovelace"@example.org or mailto:ada@example.org?subject=hi', "[email] or mailto:[email]"],
  ["a@b.org,e@f.org|Ada a@b.org/c@d.org", "[email],[email]|Ada [email]"],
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
  ["www.example.com/maps/@52.2297,21.0122,15z or www.example.com:8443/@ada", "[url] or [url]"],
  ["u=example.com/reset?e=ada@y.org;token=SECRET example.com/u/ada,lovelace/@home", "u=[url] [url]"],
  ["ada@example.org/bob@example.org ada+x.yz/w@example.org o'hara%40example.org/x ada.www.l@example.org", "[email] [url] [url] [email]"],
  ["10.0.0.5:8080/reset?token=SECRET localhost:3000/reset?token=SECRET localhost/ada", "[url] [url] [url]"],
  ["[::1]:8080/ada wiki:8080/ada 10.0.0.5/12?ada, not 10.0.0.0/24, Tel:0301/123 456", "[url] [url] [url], not [ip]/24, Tel:[number]"],
  ["app.example.com#/users/ada пример.рф/ada example.xn--p1ai/ada example.com\\/ada", "[url] [url] [url] [url]"],
  ["unsubscribe?email=ada%40example.org ada%2540example.org", "[email] [email]"],
  ["https%3A%2F%2Fx.org%2Fada x.org%2fada https&#58;&#x2F;&#x2F;x.org https:\\u002F\\u002Fx.org", "[url] [url] [url] [url]"],
  ["ada&#64;example.org ada&#064;x.org ada&#x40;x.org ada&commat;x.org ada\\u0040x.org", "[email] [email] [email] [email] [email]"],
  ["ada\u200b@\u200bexample.\u200borg example.\u200bcom/\u200bada", "[email] [url]"],
  ["555_123_4567, 555+123+4567, 555 • 123 • 4567, (555)&nbsp;123&#160;-&#xA0;4567, 555%20123%204567", "[number], [number], [number], [number], [number]"],
  ["၀၉၁၂၃၄၅၆၇၈, ௦௧௨௩௪௫௬", "[number], [number]"],
  ["+48 600.100.200.300, 0048 600.100.200.300, +48 100.100.200.200, 999.1.1.1", "[number], [number], [ip], [ip]"],
  ["M.Example.com/Ada T.Me/Ada X.Com/Ada Example.Com?Token=1 example.com?ada app.js?key=1", "[url] [url] [url] [url] [url] [url]"],
  ["3@163.com 3@12.34.example.org ada@10.20.30.40", "[email] [email] [email]"],
  ["Call 555 123 4567.Ticket#12 or (555) 123 4567/ada@example.org", "Call [url] or [email]"],
  ["7,Ada,https://example.org/ada,601 234 567,pro", "7,Ada,[url],pro"],
  ["order 123456 ada@example.org 19.99, in 2024 example.org/ada 3 times", "order 123456 [email] 19.99, in 2024 [url] 3 times"],
  ['"_ada"@example.org, " ada"@example.org, "ada.love/x y"@example.org', "[email], [email], [email]"],
  ["hi\\nwww.ada.example mac\\t00:1A:2B:3C:4D:5E see%20www.ada.example \\n2001:db8::1", "hi[url] mac[ip] see[url] [ip]"],
  ...[
    'I clicked "Save" but nothing happened, so I typed "@support" in chat',
    'My 27"screen broke.\n\nI wrote:"@support", and {"to":"@ada"}',
    "G. Hughes/I. Paice, A.Hughes/B.Paice/J.C.Müller/Jon Lord",
    "Node.js/React broke.Why?Nobody knows. 3@5.99, 10:30/11:30, score:10/10",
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
  "%40", "&#64;", "\\u0040", "%2F", "%3A", "#", "_", "&nbsp;", "%20", "\u200b", "၁", ".рф", ".xn--a", "localhost", ":8080", "[::1]",
  "1.2.3.4", "A.", "Word", ".js", "5.25", "+48 ", '"@', "\\n", "[url]", "12 34",
];

export const nearlyAddresses = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 14, size: "max" });
