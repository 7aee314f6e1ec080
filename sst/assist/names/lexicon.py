"""simplemma's word lists, which keep the capitals of proper nouns."""

from collections.abc import Mapping


def lemmas(language: str) -> Mapping[str, str]:
    """The lemma of each form. It is the copy that glossary terms use too."""
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)
