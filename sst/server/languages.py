"""The languages that a server can offer, as far as the catalogue tells without a download."""

from collections.abc import Callable
from functools import partial

from sst.config import Settings
from sst.errors import ConfigError
from sst.models import catalogue, choice


def sources(settings: Settings, device: str) -> list[str]:
    def hears(language: str) -> bool:
        entries = _entries(partial(choice.recognition, settings.asr, language, device))
        return any(
            not isinstance(e, catalogue.RecogniserEntry) or e.hears(language) for e in entries
        )

    return list(filter(hears, _known(settings)))


def targets(settings: Settings, source: str, device: str) -> list[str]:
    def translates(target: str) -> bool:
        entries = _entries(partial(choice.translation, settings.mt, source, target, device))
        return target != source and any(
            not isinstance(e, catalogue.TranslatorEntry) or e.translates(source, target)
            for e in entries
        )

    return list(filter(translates, _known(settings)))


def _entries(job: Callable[[], choice.Job]) -> list[catalogue.Entry | None]:
    """None stands for a model of the operator's own, which may know any language."""
    try:
        return [catalogue.find(model) for model in job().candidates]
    except ConfigError:
        return []


def _known(settings: Settings) -> list[str]:
    known = catalogue.load()
    pairs = [pair for entry in known.translators for pair in entry.pairs]
    return sorted(
        {code for entry in known.entries for code in entry.languages}
        | {code for pair in pairs for code in pair.split("-")}
        | {settings.server.source, *settings.server.targets}
    )
