import type { WrittenMask } from "../../../../masks/syntax.ts";
import { Terms } from "./terms.ts";

/** One kind of sensitive data. */
export interface Kind {
  /** The reason, as the draft writes it. */
  readonly label: string;
  readonly mask: WrittenMask;
  /** `text` and `digits` say how it is stored. A `trait` shows through any type: a flag, a code, a reference. */
  readonly form: "text" | "digits" | "trait";
  readonly terms: Terms;
  /** Terms that mean this only in a table about people: `weight`, `race`, `handle`. */
  readonly termsOnPeople: Terms;
}

function kind(label: string, mask: WrittenMask, form: Kind["form"], terms: string, onPeople = ""): Kind {
  return { label, mask, form, terms: new Terms(terms), termsOnPeople: new Terms(onPeople) };
}

/** The first that matches wins, so `email_address` is no street address and `password_hint` is no free text. */
export const KINDS = {
  secret: kind(
    "password, token or hash",
    "hide",
    "digits",
    `password passphrase passcode secret token credential otp totp hotp mfa salt pepper nonce hash hashed digest
    encrypted crypted crypt cipher ciphertext jwt bearer cookie csrf signature fingerprint captcha mnemonic webhook
    dsn hmac keystore authenticator verifier authdata pem gpg pgp ssh rsa iv pin pass session+id session+key
    session+data two+factor second+factor connection+string security+question security+answer security+code
    security+stamp backup+code recovery+code reset+code access+code auth+code auth+data activation+code
    confirmation+code invite+code verification+code verify+code invitation+code authorization+code unlock+code
    login+code door+code gate+code sms+code remember+code challenge+answer seed+phrase recovery+phrase
    client+certificate magic+link reset+link`,
    "auth authorization session answer challenge seed hint certificate endpoint",
  ),
  email: kind(
    "e-mail address",
    { pseudonym: "folded" },
    "text",
    "email mail mailbox to+address from+address reply+to cc bcc",
  ),
  network: kind(
    "network address or device identifier",
    "hide",
    "digits",
    `ip inet cidr mac imei imsi iccid udid idfa gaid user+agent useragent remote+address remote+host client+address
    client+host advertising+id device+uuid device+identifier device+serial`,
    "host hostname device+id device+name",
  ),
  phone: kind(
    "phone number",
    "hide",
    "digits",
    "phone mobile fax msisdn whatsapp pager landline cell+number contact+number caller+id caller+number sms+number sms+to",
    "cell extension sms",
  ),
  payment: kind(
    "card or bank account",
    "hide",
    "digits",
    `iban bban bic swift pan cvv cvc cvn ccv ccn card lastfour last+four last+digit cc+number cc+exp cc+expiry
    cardholder account+number bank+account bank+number bank+code bank+detail routing+number sort+code aba bsb clabe
    ifsc rib upi paypal wallet+address bitcoin+address exp+month exp+year expiry+month expiry+year expiration+month
    expiration+year`,
    "wallet routing bank",
  ),
  identifier: kind(
    "national or personal identifier",
    "pseudonym",
    "digits",
    `ssn nino nin tin itin ein nif nie dni cpf cnpj curp rfc rut cuit cuil bsn pesel nir insee ahv aadhaar aadhar nric
    nik snils inn+number tckn cnp oib egn jmbg personnummer hetu cpr tfn npi mrn nhs medicare medicaid passport
    cedula vin nic social+security social+insurance social+number national+id national+number national+insurance
    national+identifier national+code tax+id tax+number tax+identifier tax+vat taxpayer fiscal+code vat+number vat+id
    id+number identity+number identity+document identification personal+number personal+id personal+code citizen+id
    citizen+number government+id voter+id driver+license driving+license license+number plate insurance+number
    insurance+id policy+number medical+record record+number visa+number permit+number ni+number facebook+id fb+id
    telegram+id twitter+id discord+id steam+id google+id nat+id ss+number tax+file reg+number resident+id
    resident+number badge+number patient+number patient+identifier`,
    `sin inn social id+document license vat tax+code chat+id github+id identity identifier document document+number
    badge visa permit registration+number external+id external+uid provider+id provider+uid stripe google apple
    openid sso saml ldap oauth employee+number student+number member+number membership+number loyalty+number
    staff+number roll+number`,
  ),
  login: kind(
    "user name or handle",
    "pseudonym",
    "text",
    `username user+name login logon nickname nick nicename screen+name twitter facebook instagram linkedin skype
    telegram discord wechat tiktok snapchat icq jabber gravatar`,
    "handle alias slug acct github gitlab slack account+name",
  ),
  birth: kind("birth date", { date: "year" }, "trait", "birth born dob yob birthday birthdate"),
  age: kind("age", { bucket: 10 }, "trait", "year+old", "age"),
  name: kind(
    "personal name",
    "hide",
    "text",
    `firstname surname forename patronymic first+name last+name middle+name given+name family+name maiden+name
    second+name real+name legal+name preferred+name sur+name nick+name middle+initial billing+name shipping+name
    ship+name bill+name delivery+name from+name to+name sign+name emergency+contact emergency+name contact+person
    next+kin`,
    "fullname full+name display+name initial maiden",
  ),
  postcode: kind("postcode", "hide", "digits", "postcode zip postal post+code pin+code eircode", "cap"),
  coordinates: kind(
    "coordinates",
    "hide",
    "digits",
    "latitude longitude lat lng lon coordinate geolocation geohash geopoint geom geometry gps geo+point geo+location",
    "long geo",
  ),
  houseNumber: kind(
    "street address",
    "hide",
    "digits",
    "house+number street+number building+number flat+number apartment+number door+number po+box",
  ),
  address: kind(
    "street address",
    "hide",
    "text",
    "address street residence domicile thoroughfare ship+to bill+to deliver+to",
    "apartment flat suite building house home location hometown home+town neighborhood road",
  ),
  gender: kind(
    "gender or sexuality",
    "hide",
    "trait",
    "gender sex sexual sexuality pronoun transgender lgbt lgbtq salutation honorific courtesy+title title+courtesy",
    "male female orientation courtesy name+prefix",
  ),
  origin: kind(
    "ethnicity, nationality or belief",
    "hide",
    "trait",
    `ethnicity ethnic racial nationality citizenship religion religious caste hispanic indigenous political
    immigration asylum refugee mother+tongue native+language spoken+language home+language
    trade+union union+member union+membership`,
    "race tribe faith denomination belief party ancestry citizen skin",
  ),
  privateLife: kind(
    "private life",
    "hide",
    "trait",
    "marital civil+status criminal conviction felony death+date death+cause deathdate deceased background+check",
    "married divorced death dead died veteran arrest offense offence",
  ),
  health: kind(
    "health",
    "hide",
    "trait",
    `diagnosis diagnosed disease illness symptom allergy allergen allergic medication prescription icd snomed
    disability handicap pregnant pregnancy hiv blood bmi cholesterol glucose systolic diastolic heart+rate diabetes
    diabetic cancer smoker smoking vaccine vaccination vaccinated immunization medical mental psychiatric disorder
    genetic genotype dna biometric health+condition health+issue health+note chronic comorbidity prognosis
    chief+complaint lab+result dosage hypertension asthma covid hba special+need iep`,
    `health condition treatment therapy drug medicine dose weight height pulse injury surgery procedure sick sickness
    alcohol diet dietary impairment test+result temperature pressure bp depression anxiety
    counseling counselling`,
  ),
  pay: kind(
    "pay or credit rating",
    "hide",
    "digits",
    `salary wage remuneration credit+score credit+rating fico net+pay gross+pay base+pay basic+pay pay+rate hourly+pay
    annual+inc annual+income household+income yearly+income monthly+income net+worth`,
    "income bonus compensation commission pay earning pension hourly+rate sal comm",
  ),
  picture: kind("picture of a person", "hide", "text", "avatar selfie headshot portrait", "photo picture image face"),
  freeText: kind(
    "free text",
    "hide",
    "text",
    `note comment remark message body text content description detail summary bio biography about memo narrative
    feedback review subject excerpt reply answer response request payload data json xml html markdown raw meta
    metadata extra info information param parameter argument header query log trace backtrace stacktrace exception
    error transcript instruction explanation justification observation resume cv setting preference option config
    configuration property attribute change context snapshot dump blob caption search+term referrer`,
  ),
} as const;

/** Unmistakable inside any word, and in scripts that put no space between words. */
export const STEMS: readonly (readonly [RegExp, Kind])[] = [
  [/passw(or)?d|passwort|парол|密码|密碼|パスワード|비밀번호|كلمة.?المرور/, KINDS.secret],
  [/^email|почта|邮箱|邮件|郵箱|メール|이메일|بريد/, KINDS.email],
  [/^phone|telefo|telepho|телефон|电话|電話|手机|手機|携帯|전화|휴대폰|هاتف|τηλεφων/, KINDS.phone],
  [/银行卡|卡号|口座|계좌|kreditkarte|kontonum|bankverb/, KINDS.payment],
  [/passport|ausweis|versicherungsn|steuer(id|n)|паспорт|снилс|^инн$|身份证|护照|マイナンバー|주민/, KINDS.identifier],
  [/用户名|логин/, KINDS.login],
  [/birth|geburt|geboorte|fodsel|рожден|生日|出生|生年月日|생년월일|ميلاد/, KINDS.birth],
  [/фамили|отчеств|^фио$|^имя$|姓|氏名|名前|이름|성명|اسم/, KINDS.name],
  [/邮编|郵便番号|우편번호|индекс/, KINDS.postcode],
  [/经度|纬度|緯度|経度|широта|долгота/, KINDS.coordinates],
  [/strasse|адрес|улица|地址|住址|住所|주소|عنوان/, KINDS.address],
  [/^пол$|性别|性別|성별/, KINDS.gender],
  [/staatsangeh|национальн|民族|国籍|宗教/, KINDS.origin],
  [/krankheit|диагноз|诊断|病/, KINDS.health],
  [/зарплат|оклад|工资|薪|給与|급여/, KINDS.pay],
];
