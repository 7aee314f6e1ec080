// What to call a language, and which way it runs.

// By script, since Firefox has no Intl.Locale.getTextInfo.
const RIGHT_TO_LEFT = new Set(["Adlm", "Arab", "Hebr", "Nkoo", "Syrc", "Thaa"]);

const nameIn = (reader, code) => new Intl.DisplayNames([reader, "en"], { type: "language" }).of(code);

export const languageName = (code) => nameIn("en", code);

// As its own readers know it: "Deutsch".
export const ownName = (code) => nameIn(code, code).replace(/^./u, (first) => first.toLocaleUpperCase(code));

export const direction = (code) => (RIGHT_TO_LEFT.has(new Intl.Locale(code).maximize().script) ? "rtl" : "ltr");

// The attributes of an element that holds text in this language.
export const writtenIn = (code) => ({ lang: code, dir: direction(code) });

// The first of the browser's languages that is among `codes`.
export function preferred(codes) {
  const base = (code) => code.split("-")[0];
  return navigator.languages.map((wish) => codes.find((code) => base(code) === base(wish))).find(Boolean);
}
