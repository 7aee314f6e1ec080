"""How a causal model is asked to translate.

The growing source comes last in each, so that all before it stays in the model's cache.
"""

from collections.abc import Sequence

from sst import languages
from sst.errors import ModelError
from sst.mt.causal.tokens import CausalTokens
from sst.mt.protocol import Exchange

# Adapters are trained on these words. A source is one line, so it cannot spell this mark.
_UNFINISHED = "\n(unfinished)"
_CHAT = "Translate this {source} into {target}. Answer with the translation alone.\n\n{text}"
# Hy-MT2's own instructions, word for word.
_HY_ALONE = (
    "Translate the following text into {target}. Note that you should only output the translated "
    "result without any additional explanation:\n\n{text}"
)
_HY_AFTER = (
    "[Background Information]\n{earlier}\n\nPlease translate the following text into {target}, "
    "taking the provided background information into consideration.\n\n[Source Text]\n{text}"
)
_TERMS = "Reference the following translations:\n{terms}\n\n"
_HY_TYPES = ("hunyuan", "hy_")


class Prompts:
    def __init__(self, tokens: CausalTokens, style: str, source: str, target: str) -> None:
        """`style` is the setting `mt.prompt`."""
        if style == "auto":
            style = "hy-mt2" if tokens.model_type.startswith(_HY_TYPES) else "chat"
        if style == "hy-mt2" and not tokens.has_template:
            raise ModelError(f"{tokens.name} has no chat template, which Hy-MT2's prompt needs")
        self.style, self._tokens = style, tokens
        self._source, self._target = map(languages.english_name, (source, target))

    def prompt(
        self,
        text: str,
        earlier: Sequence[Exchange],
        unfinished: bool = False,
        terms: Sequence[Exchange] = (),
    ) -> list[int]:
        """`unfinished` tells a tuned model that it may wait."""
        text = " ".join(text.split()) + (_UNFINISHED if unfinished else "")
        listed = "\n".join(f"{term.source} translates to {term.target}" for term in terms)
        glossary = _TERMS.format(terms=listed) if terms else ""
        if self.style == "hy-mt2":
            before = "\n".join(line.source for line in earlier)
            form = _HY_AFTER if earlier else _HY_ALONE
            asked = glossary + form.format(earlier=before, target=self._target, text=text)
            return self._tokens.chat([{"role": "user", "content": asked}])
        if not self._tokens.has_template:  # a base model carries on a document
            pairs = [*((x.source, f" {x.target}") for x in [*earlier, *terms]), (text, "")]
            lines = (f"{self._source}: {said}\n{self._target}:{meant}" for said, meant in pairs)
            return self._tokens.encode("\n".join(lines), opens=True)
        turns: list[dict[str, str]] = []
        for line in earlier:
            turns += self._asking(line.source), {"role": "assistant", "content": line.target}
        return self._tokens.chat([*turns, self._asking(text, glossary)])

    def answer(self, translation: str) -> list[int]:
        """The tokens that the model would write for it."""
        lead = " " if translation and not self._tokens.has_template else ""
        return self._tokens.encode(lead + translation)

    def _asking(self, text: str, glossary: str = "") -> dict[str, str]:
        asked = glossary + _CHAT.format(source=self._source, target=self._target, text=text)
        return {"role": "user", "content": asked}
