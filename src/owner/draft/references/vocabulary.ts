const setOf = (words: string): ReadonlySet<string | undefined> => new Set(words.trim().split(/\s+/));

/** Before `user_id` or the like, these say that another system gave the id. */
export const OTHER_SYSTEMS = setOf(`
  external ext remote foreign legacy upstream imported provider oauth openid oidc sso saml ldap idp okta cognito
  firebase clerk keycloak github gitlab bitbucket facebook fb google twitter instagram linkedin apple microsoft azure
  aws amazon yahoo slack discord telegram whatsapp wechat weibo qq vk tiktok twitch youtube spotify steam reddit
  patreon dropbox zoom stripe paypal braintree adyen paddle chargebee recurly shopify salesforce sfdc hubspot zendesk
  intercom mailchimp jira quickbooks xero twilio plaid crm erp`);

/** A table such as `acme_user_infos` or `acme_identities` is about a service, whatever its name is. */
export const RECORDS_OF_A_SERVICE = setOf("info infos identity identities accounts connections logins integrations");

/** Words that tell which of several links to one table a column is, as in `billing_address_id`. */
export const ROLES = setOf(`
  parent child root previous prev next first last latest current old new original default primary secondary main
  source target destination from to by reply link origin home away custom owner author sender recipient manager`);

/** Too many tables have a key of such a name for it to lead to any of them. */
export const GENERIC_KEY_WORDS = setOf(`
  id uuid guid uid pk key code no nr num number name slug title version type kind status value date day year row`);

/** Prefixes that add nothing to a table's name. */
export const TABLE_MARKERS = setOf("t tb tbl dim ref lookup auth");

/** Who did something to a row, and where such people are kept, likeliest first. */
export const ACTORS = setOf(`
  author editor creator owner modifier updater sender recipient receiver assignee reporter reviewer approver moderator
  requester submitter uploader inviter follower`);
export const ACTOR_TABLES = ["user", "employee", "staff", "member", "person", "account"];

export const COLLEAGUES = setOf("manager supervisor boss rep representative salesperson");
export const COLLEAGUE_TABLES = ["employee", "staff", "user", "person"];

/** What comes before `by` in `created_by`, and not in `sort_by`. */
export const PARTICIPLE = /^(\p{L}{2,}ed|sent|paid|made|written|held|seen|sold|taken|given|read|set|run)$/u;

/** The last word of the column that names the table in a polymorphic pair. */
export const TYPE_WORDS = ["type", "kind", "class", "model", "table"];
