"""The blocking way to run the cascade: each model call at once, on the caller's thread."""

from collections.abc import Iterator

from sst.cascade.translators import Steps
from sst.events import Event
from sst.nn.calls import Call


def drive(steps: Steps) -> Iterator[Event]:
    result = None
    while True:
        try:
            step = steps.send(result)
        except StopIteration:
            return
        if isinstance(step, Call):
            result = step.run()
        else:
            result = None
            yield step
