"""What may come of any input: a result, or one of our errors with a message to show."""

import signal
from contextlib import contextmanager

from sst.errors import SstError
from sst.server.http.errors import ApiError

HANG_S = 60  # of this process's own CPU time, so a busy machine does not count


def _give_up(*_):
    raise AssertionError(f"still busy after {HANG_S} s")


@contextmanager
def taken_or_refused():
    before = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_S)
    message = "taken"
    try:
        yield
    except (SstError, ApiError) as error:
        message = str(error)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert message.strip()
