"""A server's models. Requests choose languages, and so must not load models without end."""

from collections import Counter
from collections.abc import Callable
from threading import Lock
from typing import TypeVar

from sst.cascade import Engines
from sst.config import DecodingSettings, Settings
from sst.errors import ConfigError
from sst.models.choice import Choice, Job

T = TypeVar("T")


class BoundedEngines(Engines):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._uses: Counter[str] = Counter()  # of each model that is loaded, or loading
        self._counting = Lock()

    def _choose(self, job: Job, settings: DecodingSettings, load: Callable[[str], T]) -> Choice[T]:
        return super()._choose(job, settings, lambda model: self._counted(job, model, load))

    def _counted(self, job: Job, model: str, load: Callable[[str], T]) -> T:
        most = self.settings.server.max_models
        with self._counting:
            if model not in self._uses and len(self._uses) >= most:
                raise ConfigError(
                    f"{job.title} needs another model, and this server has loaded as many as it "
                    f"may: {most} (server.max_models)"
                )
            self._uses[model] += 1
        try:
            return load(model)
        except BaseException:
            with self._counting:
                self._uses -= Counter([model])
            raise
