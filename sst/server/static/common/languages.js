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

// The first of `wishes` that is among `codes`, whatever its region or script.
export function preferred(codes, wishes = navigator.languages) {
  const base = (code) => code.toLowerCase().split(/[-_]/)[0];
  const match = (wish) => codes.find((code) => code === wish) ?? codes.find((code) => base(code) === base(wish));
  return wishes.map(match).find(Boolean);
}
