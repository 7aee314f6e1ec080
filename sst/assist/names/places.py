"""Countries and regions, which Unicode's locale data names in every language."""

from functools import cache

from sst.assist.numbers.cldr import locale_of


@cache
def places(language: str) -> dict[str, str]:
    """The code of each name. The world and the unknown region are no names."""
    territories = locale_of(language).territories
    return {name: code for code, name in territories.items() if code not in ("001", "ZZ")}


def in_language(name: str, source: str, target: str) -> str:
    """A country's name in the target language. Any other name stays as it was said."""
    code = places(source).get(name)
    return str(locale_of(target).territories.get(code, name)) if code else name
