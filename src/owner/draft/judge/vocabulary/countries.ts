const LANGUAGES = ["en", "es", "pt", "fr", "de", "it", "nl", "pl", "ru", "tr", "ja", "zh"];
const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

let known: ReadonlySet<string> | undefined;

/** By name or ISO code. The lists come with Node, and are built only for a column that needs them. */
export function isCountryOrCurrency(value: string): boolean {
  known ??= new Set([...Intl.supportedValuesOf("currency"), ...LANGUAGES.flatMap(countriesIn)]);
  return known.has(value);
}

function countriesIn(language: string): string[] {
  const names = new Intl.DisplayNames(language, { type: "region", fallback: "none" });
  const codes = LETTERS.flatMap((first) => LETTERS.map((second) => first + second));
  return codes.flatMap((code) => {
    const name = names.of(code);
    return name === undefined ? [] : [code, name];
  });
}
