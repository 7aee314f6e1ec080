"""The loaded models, shared by every pipeline and session that asks for them."""

from functools import cache
from threading import Lock
from typing import TypeVar

from sst.asr.whisper.engine import DEFAULT_MODEL, WhisperEngine
from sst.config import Settings
from sst.config.cascade import AsrSettings, DecodingSettings, MtSettings
from sst.events import SessionWarning
from sst.mt.catalogue import model_for
from sst.mt.t5.engine import T5Engine
from sst.nn.runtime import Runtime

Decoding = TypeVar("Decoding", bound=DecodingSettings)


class Engines:
    """Each model is loaded on first use. Safe to use from several threads."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._runtime = Runtime.choose(self.settings.device, self.settings.threads)
        self._recognisers, self._translators = cache(WhisperEngine), cache(T5Engine)
        self._loading = Lock()

    def recogniser(self, settings: AsrSettings) -> WhisperEngine:
        model = DEFAULT_MODEL if settings.model == "auto" else settings.model
        with self._loading:
            return self._recognisers(model, settings.adapter, self._runtime)

    def translator(self, settings: MtSettings, source: str, target: str) -> T5Engine:
        model = model_for(source, target) if settings.model == "auto" else settings.model
        with self._loading:
            return self._translators(model, settings.adapter, source, target, self._runtime)


def suited(
    settings: Decoding, engine: WhisperEngine | T5Engine, job: str
) -> tuple[Decoding, list[SessionWarning]]:
    """The τ rule needs a tuned model; one for which no adapter is shipped gets local agreement."""
    if engine.is_tuned or (settings.adapter, settings.policy) != ("auto", "tau"):
        return settings, []
    message = (
        f"No adapter is shipped for {job} with {engine.description}, so its text comes later and "
        "is worse. `sst train` makes one."
    )
    warning = SessionWarning(code="untuned", message=message)
    return settings.model_copy(update={"policy": "agreement"}), [warning]
