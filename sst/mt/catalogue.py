"""Which model translates which pair of languages."""

from sst import catalogue


def model_for(source: str, target: str, device: str = "cpu") -> str:
    return catalogue.translators_for(source, target, device)[0]
