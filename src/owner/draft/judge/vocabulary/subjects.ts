import { Terms } from "./terms.ts";

/** Words for a person. Accounts and suppliers count: many are one person. */
export const PEOPLE = new Terms(`
  person user customer client employee staff member patient student teacher contact account profile author owner
  guest visitor subscriber applicant candidate lead prospect buyer seller vendor supplier partner driver passenger
  rider tenant landlord resident citizen voter donor volunteer participant attendee player athlete coach doctor
  physician nurse practitioner clinician therapist surgeon dentist provider pharmacist instructor professor faculty
  tutor lecturer pupil learner alumnus graduate advisor mentor manager supervisor director officer agent
  representative rep salesperson salesman clerk cashier worker contractor consultant technician engineer developer
  operator admin administrator moderator editor reviewer approver assignee reporter creator sender recipient receiver
  payer payee beneficiary holder borrower lender investor shareholder guarantor claimant insured policyholder
  dependent spouse husband wife child mother father guardian kin relative friend follower actor artist singer
  musician composer writer producer performer pilot captain crew host traveler tourist shopper consumer patron
  suspect victim witness offender inmate defendant plaintiff lawyer attorney judge respondent interviewer recruiter
  referee speaker organizer signer signatory requester submitter commenter committer contributor collaborator invitee
  caller courier consignee addressee personnel individual human party identity household family chef waiter broker
  trainer trainee intern assistant secretary president chairman ceo leader head boss founder winner nominee affiliate
  debtor creditor demographic registrant payroll`);

const ORGANISATION_WORDS = `
  manufacturer publisher company organization business firm institution agency department division team unit branch
  office store shop warehouse facility site plant factory hotel restaurant school college university hospital clinic
  ward library museum park airport airline station bank club building venue carrier shipper brand merchant chain`;

/** Things that have a phone number or an e-mail address of their own. */
export const ORGANISATIONS = new Terms(ORGANISATION_WORDS);

/** Nor does an inbox or a hotline make one of these a person. */
export const GROUPINGS = new Terms("category subcategory group tag type genre forum channel queue board section");

/** Surely things within a column's name, as in `thumbnail_height`, though a table of them may be personal. */
export const OBJECTS = new Terms(`
  screen viewport window thumbnail image video canvas banner logo parcel box pallet container cargo air water engine
  server trial study experiment adapter barcode script product item package page font car vehicle`);

/** Words for things whose names are no one's own. */
export const THINGS = new Terms(`${ORGANISATION_WORDS}
  product item article sku variant category subcategory genre type kind class group tag label topic term taxonomy
  model make aircraft port route line zone region territory area district country nation state province county city
  town continent currency language locale timezone film movie album track song playlist book chapter episode season
  series show game level sport league tournament course lesson module program subject major degree exam quiz skill
  certification project milestone sprint board stage phase step workflow pipeline process rule plan tier package
  bundle subscription service feature flag function role permission privilege scope policy status priority severity
  method channel source medium campaign promotion discount coupon offer tax rate fee part component material
  ingredient recipe dish menu food drink wine grape color size style theme template layout page widget block plugin
  extension app software platform system version release environment cluster queue job task activity
  event holiday shift schedule period calendar position title grade rank badge award achievement asset equipment
  machine tool sensor metric measure dimension report dashboard chart table column field index schema database
  collection catalog inventory stock room dorm amenity attraction forum section list format media market segment
  sector industry fund instrument exchange ledger journal budget species breed concept form action migration
  repository commit center attribute option setting property characteristic lookup reference ref enum code reason emoji icon font
  browser vehicle car ship flight resource entity object post charge configuration location taxon gateway preference bot hall`);

/** A table named so records someone's health, so even its plain-looking columns do. */
export const CLINICAL = new Terms(`
  patient diagnosis prescription prescribe medication allergy symptom disease immunization vaccination vital obs
  encounter admission lab medical clinical health therapy treatment surgery pathology radiology specimen`);

/** Tables of what people write, where even a title is their own words. */
export const WRITINGS = new Terms(`
  message comment note ticket review feedback complaint email mail chat conversation notification case incident draft`);

/** What users publish, or may send privately. Its title is typed too, unless the table is a list of subjects. */
export const POSTINGS = new Terms("topic post thread discussion question answer reply issue story entry submission");

/** Two of these among a table's columns mark the records of a court or the police. */
export const LEGAL = new Terms("court offense offence defendant statute arrest prosecutor plea sentence docket");

/** Where people have accounts, and words that say "at another service". */
export const SERVICES = new Terms(`
  facebook fb instagram twitter github gitlab bitbucket google apple microsoft azure amazon aws cognito firebase okta
  keycloak linkedin slack discord telegram whatsapp wechat weibo qq vk kakao naver yahoo yandex reddit tiktok snapchat
  pinterest youtube twitch spotify steam xbox psn patreon dropbox zoom stripe paypal braintree paddle chargebee shopify
  salesforce hubspot zendesk intercom mailchimp atlassian orcid openid oidc oauth sso saml ldap idp external remote
  social`);

export const PAYMENT_TABLES = new Terms("card bank+account bank+detail rib");

export const PAY_TABLES = new Terms("salary wage payroll payslip paycheck pension employee+pay pay+slip compensation");

export const CREDENTIAL_TABLES = new Terms(`
  session token credential password secret otp totp mfa nonce passkey webauthn keystore keypair vault authenticator
  authtoken api+key access+key private+key ssh+key auth+key security+key secret+key signing+key encryption+key
  deploy+key gpg+key password+reset password+history reset+request recovery+code backup+code auth+code
  authorization+code verification+code login+code access+grant oauth+grant two+factor second+factor session+data
  session+store session+activation magic+link`);

/** A session of one of these is an appointment, not a login. */
export const GATHERINGS = new Terms(`
  training class course exam game play therapy conference event meeting study charging parking workout tutoring
  coaching lesson lecture academic trading practice yoga gym pos work`);
