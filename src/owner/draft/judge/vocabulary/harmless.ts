import { Terms } from "./terms.ts";

export const CATEGORIES = new Terms(`
  status state type kind category subcategory class classification group tier level stage phase step priority
  severity mode method channel source medium format role rank grade rating segment sector industry genre plan flag
  scope visibility direction frequency interval period term season semester quarter cycle unit uom currency language
  locale timezone color size style theme layout template variant version revision action operation event outcome
  result disposition resolution provider platform protocol scheme algorithm encoding charset mime mimetype engine
  gateway processor carrier brand model make department division team position occupation profession job major degree
  shift environment namespace module component feature permission policy strategy access privacy sort order browser
  os material condition availability enabled active visible approved tag label icon emoji suffix tender jurisdiction
  selector selection indicator shape texture flavor alignment quality precision accuracy scale edition journal doi
  conference campus cohort round wave architecture framework organism assay reagent compound element formula
  chromosome strand habitat climate weather fuel transmission finish packaging tariff scenario difficulty decision`);

export const PLACES = new Terms(
  "country nation continent region province county district city town village territory zone locality municipality",
);

export const DATES = new Terms("date time datetime timestamp at");

/** What a name that ends in one of these words holds, unless its values say otherwise. */
export const HARMLESS: readonly (readonly [Terms, reason: string])[] = [
  [CATEGORIES, "status or category"],
  [PLACES, "place, no finer than a town"],
  [DATES, "date or time"],
  [new Terms("on since until created updated modified deleted expiry gmt utc day weekday month year"), "date or time"],
  [
    new Terms(
      "sku isbn issn accession upc ean gtin asin barcode iso iata icao symbol ticker abbreviation slug checksum",
    ),
    "code",
  ],
  [
    new Terms(`
      amount total subtotal sum price cost fee charge tax vat discount rate ratio percent percentage quantity count
      balance budget revenue profit margin value score point credit debit limit capacity duration length width height
      depth weight volume distance speed stock sale freight minimum maximum average attempt byte second minute hour
      millisecond sequence offset threshold retry view click`),
    "amount or count",
  ],
];

/** After a sensitive word, these make the column a fact about that data and not the data: `phone_type`. */
export const ABOUT = new Terms(`
  type kind status state count attempt format method mode provider brand network scheme algorithm version length size
  level enabled disabled required verified confirmed valid visible allowed sent opt optin consent frequency template
  category class source channel policy flag limit total strategy language locale country city region province county
  currency fee amount price cost rate score duration timeout ttl lifetime interval day used usage priority order
  approved`);

/** They end the name of a quantity, whatever it is a quantity of: `digest_after_minutes`. */
export const MEASURES = new Terms(`
  count total sum average minimum maximum percent percentage ratio offset delay millisecond ms second minute hour week
  byte pixel px`);

/** They start the name of a yes-or-no column. */
export const QUESTIONS = new Terms("is has can should allow allowed enable use show hide send notify require need was");

/** They end the name of a key or a reference. */
export const KEY_WORDS = new Terms("id uuid guid ulid oid pk fk sk");

/** They say nothing alone, so the table's name completes them: `phones.number`. */
export const GENERIC = new Terms(
  "number value code serial line data full main primary digit detail original normalized",
);

/** As a table's name these mean things, but a column of that name often holds what someone typed. */
export const OFTEN_TYPED = new Terms("reason location");

export const LINKS = new Terms("url uri link permalink website homepage endpoint path file filename domain");

/** They say nothing at all. */
export const MEANINGLESS = new Terms("column col field attribute attr var val custom misc other unnamed");

/** Their numbers identify a record, and not a person: `invoice_number`. */
export const RECORDS = new Terms(`
  order invoice receipt transaction payment shipment batch lot ticket booking reservation contract quote purchase
  serial seat floor sequence revision build issue case claim check entry post row return refund po`);

/** Known only so that names that run them together can be split: `billingaddress`, `workphone`. */
export const FILLERS = new Terms(`
  work home personal private public primary secondary alternate alternative main current previous old new last first
  next default start end begin from to by per of billing shipping mailing delivery permanent temporary emergency
  office daytime evening hire join joined registered registration creation due paid net gross list short long display
  sign signup signin reset api auth access refresh remote local external internal parent key name title url uri link
  path file filename website homepage permalink endpoint domain reason headline heading keyword`);
