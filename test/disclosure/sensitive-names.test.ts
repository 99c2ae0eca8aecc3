import { expect, test } from "vitest";
import { hasSensitiveName } from "../../src/disclosure/sensitive-names.ts";

const words = (text) => text.trim().split(/\s+/);
const isSensitive = (name, type = "TEXT", isForeignKey = false) =>
  hasSensitiveName({ name, type, affinity: /INT/.test(type) ? "INTEGER" : "TEXT" }, isForeignKey);

test.each(
  words(`
  password passwd pass pwd otp encrypted login display_name secret token credential auth api_key private_key email phone
  mobile address ssn social birth dob passport first_name last_name full_name username name ip pan iban cvv card cookie
  session message payload details body text notes user_agent salary
  FirstName firstname FIRSTNAME first-name Name emails addresses salaries apiKeys EMail e_mail password_hash passwordhash
  user_pass user_login otp_backup_codes to_addresses date_of_birth birthdate BillingAddress address2 last_ip IPAddress
  phonenumber customer_email_id accesstoken`),
)("%s is sensitive", (name) => expect(isSensitive(name)).toBe(true));

test.each(
  words(`
  author_id author classname product_name company passenger compass zip description shipping discard context expand
  secretary bypass recipient id status created_at country_code`),
)("%s is not", (name) => expect(isSensitive(name)).toBe(false));

test.each([
  ["address_id", "INTEGER", false, false],
  ["address", "INTEGER", true, false],
  ["email_verified", "BOOLEAN", false, false],
  ["session_id", "TEXT", true, true],
  ["phone", "INTEGER", false, true],
  ["passport_id", "INTEGER", false, true],
])("%s of type %s, a foreign key: %s, is sensitive: %s", (name, type, isForeignKey, expected) => {
  expect(isSensitive(name, type, isForeignKey)).toBe(expected);
});
