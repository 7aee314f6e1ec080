"""Whisper, loaded once and shared by every stream."""

from collections.abc import Sequence
from pathlib import Path

from sst.asr.whisper.language import Identifier, language_scores
from sst.asr.whisper.listener import Listener as Listener
from sst.asr.whisper.stream import WhisperRecognition
from sst.audio import Samples
from sst.config import AsrSettings, Latency, RemoteSettings
from sst.errors import ConfigError
from sst.events import SessionWarning
from sst.models.adapter import Merged, find_adapter
from sst.models.whisper import WhisperModel
from sst.runtime.calls import Calls, idle
from sst.runtime.executor import Runtime
from sst.runtime.shared import Shared

DEFAULT_MODEL = "openai/whisper-base"
_UNUSED = ("hotwords", "detect_language", "lookahead_ms")


class WhisperEngine:
    def __init__(self, model: str, adapter: str, runtime: Runtime) -> None:
        self.model = WhisperModel(model)
        base, network = self.model.checkpoint, self.model.network
        found = find_adapter(adapter, base, Path(model).name)
        self.is_tuned = found is not None
        self.description = f"{model}+{found.fingerprint()}" if found else model
        (self.encode,) = runtime.programs(Merged(base, found), "int8", network.encode)
        (self.decode,) = runtime.programs(Merged(base, found), "int8-blocks", network.decode)
        self._runtime, self._on_demand = runtime, Shared()

    def prepare(
        self, language: str, settings: AsrSettings, latency: Latency
    ) -> tuple[AsrSettings, list[SessionWarning]]:
        self.model.prompt(language)  # refuses a language that the model lacks
        self.model.vocabulary(language)  # built now, so that no first word waits for it
        # Not an error: a server's settings may serve Whisper in one language only.
        unused = ", ".join(f"asr.{key}" for key in _UNUSED if getattr(settings, key))
        message = f"Whisper does not use {unused}. R2T2 and Qwen3-ASR do."
        return settings, [SessionWarning(code="unused_setting", message=message)] if unused else []

    def recognition(self, language: str, settings: AsrSettings, origin: int) -> WhisperRecognition:
        return WhisperRecognition(self, language, settings, origin)

    def identify(
        self, samples: Samples, languages: Sequence[str], expected: str | None = None
    ) -> Calls[dict[str, float]]:
        if not self.model.language_tokens:  # an English-only checkpoint
            return {"en": 0.0}
        if expected and self.is_tuned:  # which spares most sessions a second model's memory
            listener = Listener(self, expected)
            yield from listener.hear(samples)
            scores = language_scores(self.model, (yield from listener.opening()), languages)
            if max(scores, key=scores.__getitem__) == expected:
                return scores
        with idle():  # the first load takes seconds, for which other sessions must not wait
            identifier = self._on_demand(Identifier, self.model, self._runtime)
        return (yield from identifier.identify(samples, languages))


def load(model: str, adapter: str, remote: RemoteSettings, runtime: Runtime) -> WhisperEngine:
    if remote.url:
        raise ConfigError(
            f"{model} is a Whisper model, which runs only in process. With asr.remote.url, "
            "set asr.model to the R2T2 or Qwen3-ASR model that the server holds"
        )
    return WhisperEngine(model, adapter, runtime)
