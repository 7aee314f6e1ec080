"""All that sessions with the same speaker settings share."""

from collections.abc import Callable

from sst.config import SpeakerSettings
from sst.diar.builtin import BuiltinTracker
from sst.diar.models import SpeakerModels
from sst.diar.registry import Registry
from sst.diar.tracker import Tracker
from sst.diar.voiceprints import Voiceprint, voiceprints_in
from sst.events import SessionWarning
from sst.runtime.shared import Shared


def _diart(models: SpeakerModels) -> Tracker:
    from sst.diar.diart import DiartTracker

    return DiartTracker(models)


_TRACKERS: dict[str, Callable[[SpeakerModels], Tracker]] = {
    "builtin": BuiltinTracker,
    "diart": _diart,
}


class SpeakerEngine:
    def __init__(self, settings: SpeakerSettings, threads: int, shared: Shared) -> None:
        self.models = shared(SpeakerModels, settings.models, threads)
        self.description = f"{settings.tracker}+{self.models.embedding_id}"
        self._tracker = _TRACKERS[settings.tracker]
        self.tracker()  # one that is not installed is refused now
        self._given = voiceprints_in(settings.voices, self.models) if settings.voices else ()
        self.registry = shared(Registry, settings.registry) if settings.registry else None

    def tracker(self) -> Tracker:
        return self._tracker(self.models)

    def voiceprints(self) -> list[Voiceprint]:
        usable = [known for known in self._stored() if known.model == self.models.embedding_id]
        return [*self._given, *usable]

    def warnings(self) -> list[SessionWarning]:
        """A warning about unusable voiceprints. Viewers read it, so it names nobody."""
        count = sum(known.model != self.models.embedding_id for known in self._stored())
        count += self.registry.unreadable if self.registry else 0
        message = f"Stored voices that are unreadable or from another embedding model: {count}."
        return [SessionWarning(code="voices", message=message)] if count else []

    def _stored(self) -> list[Voiceprint]:
        return [stored.print for stored in self.registry.all()] if self.registry else []
