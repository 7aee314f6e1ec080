// The overlay's settings, read from its address. One that is not valid keeps its default.

const number = (least, most, unit = "") => ({
  expected: `a number from ${least} to ${most}`,
  parse: (text) => (/^\d+(\.\d+)?$/.test(text) && text >= least && text <= most ? `${Number(text)}${unit}` : undefined),
});

const oneOf = (...choices) => ({
  expected: `one of ${choices.join(", ")}`,
  parse: (text) => choices.find((choice) => choice === text),
});

const matching = (pattern, expected, form = (text) => text) => ({
  expected,
  parse: (text) => (pattern.test(text) ? form(text) : undefined),
});

// An address cannot hold a bare "#".
const colour = {
  expected: "a colour such as yellow or ffcc00",
  parse: (text) => [text, `#${text}`].find((value) => /^#?\w+$/.test(value) && CSS.supports("color", value)),
};

const SETTINGS = {
  lang: [null, matching(/^[a-z]{2,8}([-_]\w{2,8})*$/i, "a language code, or original")],
  rows: ["2", oneOf("1", "2", "3", "4", "5", "6")],
  size: ["5vmin", number(8, 400, "px")],
  font: ["Inter", matching(/^[\p{L}\p{N} .-]{1,64}$/u, "the name of an installed font", (name) => `"${name}"`)],
  color: ["white", colour],
  outline: ["black", colour],
  background: ["transparent", colour],
  position: ["bottom", oneOf("bottom", "top")],
  margin: ["6vh", number(0, 80, "vh")],
  width: ["80vw", number(10, 100, "vw")],
  speakers: ["0", oneOf("0", "1")],
  fade: ["6", number(0, 3600)],
  preview: ["0", oneOf("0", "1")],
};

export function readSettings(query) {
  const settings = Object.fromEntries(Object.entries(SETTINGS).map(([name, [usual]]) => [name, usual]));
  const problems = [];
  for (const [name, text] of new URLSearchParams(query)) {
    const kind = Object.hasOwn(SETTINGS, name) ? SETTINGS[name][1] : null;
    const value = kind?.parse(text);
    if (value !== undefined) settings[name] = value;
    else problems.push(kind ? `${name} must be ${kind.expected}.` : `There is no setting called ${name}.`);
  }
  return { settings, problems };
}

export function applyLook(captions, settings) {
  for (const name of ["rows", "size", "font", "color", "outline", "background", "margin", "width"]) {
    captions.style.setProperty(`--${name}`, settings[name]);
  }
  captions.classList.toggle("top", settings.position === "top");
}
