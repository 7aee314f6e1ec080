"""Languages as people write them, and the ISO 639-1 codes used everywhere inside."""

from collections.abc import Iterable
from functools import lru_cache

from sst.errors import ConfigError

_UNSPACED = frozenset({"zh", "ja"})
# Models know Filipino as Tagalog, and Norwegian Bokmål as Norwegian.
_MODEL_CODES = {"fil": "tl", "nb": "no"}


@lru_cache(maxsize=256)
def normalise(name: str) -> str:
    """The code for a tag (`EN`, `en-US`, `eng`) or a whole name in any language (`Deutsch`)."""
    code = _code_of_tag(name.strip()) or _code_of_tag(_tag_of_name(name))
    if code is None:
        raise ConfigError(
            f"unknown language {name!r}: give a two-letter code such as 'de', "
            "or a name such as 'German'"
        )
    return code


def parse_pair(pair: str) -> tuple[str, str]:
    """The codes of a source and a target written as `en-zh`."""
    names = pair.split("-")
    if len(names) != 2:
        raise ConfigError(f"{pair!r} is not a pair of languages, such as 'en-zh'")
    return normalise(names[0]), normalise(names[1])


def parse_between(names: Iterable[str] | str) -> tuple[str, str]:
    """The codes of the two languages of a conversation, from a list or from `en,de`."""
    codes = [normalise(name) for name in (names.split(",") if isinstance(names, str) else names)]
    if len(codes) != 2 or codes[0] == codes[1]:
        given = ", ".join(map(english_name, codes)) or "none"
        raise ConfigError(f"two-way mode needs two different languages, such as en,de: got {given}")
    return codes[0], codes[1]


@lru_cache(maxsize=256)
def english_name(code: str) -> str:
    from langcodes import Language

    return Language.make(code).display_name("en")


def is_spaced(code: str) -> bool:
    """Whether the language puts spaces between words."""
    return code not in _UNSPACED


def _code_of_tag(tag: str) -> str | None:
    from langcodes import Language, tag_is_valid

    if not tag_is_valid(tag):
        return None
    code = Language.get(tag).prefer_macrolanguage().language or ""
    code = _MODEL_CODES.get(code, code)
    return code if len(code) == 2 else None


def _tag_of_name(name: str) -> str:
    # `langcodes.find` also matches a mere prefix, which would read "English,German" as English.
    from language_data.names import load_trie, normalize_name
    from language_data.util import data_filename

    names = load_trie(data_filename("trie/und/name_to_language.marisa"))
    tags: list[bytes] = names.get(normalize_name(name), [b""]) if name.isprintable() else [b""]
    return tags[0].decode()
