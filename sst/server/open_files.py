"""Each viewer is an open socket, and many systems start a process with room for 256 or 1,024."""

import logging
import sys
from contextlib import suppress

from sst.config import ServerSettings

log = logging.getLogger(__name__)

_WHILE_LOADING = 7  # a browser loads the page over six more, and keeps them for a while
_PER_SESSION, _SPARE = 16, 256
_MOST_ON_MACOS = 10_240  # whatever hard limit it names


def make_room_for_viewers(limits: ServerSettings) -> None:
    if sys.platform == "win32":
        return
    import resource

    others = limits.max_sessions * _PER_SESSION + _SPARE
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return
    for wanted in (_WHILE_LOADING * limits.max_viewers + others, hard, _MOST_ON_MACOS):
        with suppress(ValueError, OSError):
            if wanted != resource.RLIM_INFINITY:
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
                break
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed < (needed := limits.max_viewers + others):
        log.warning(
            "Only %d files may be open, and server.max_viewers needs %d: raise `ulimit -Hn`",
            allowed,
            needed,
        )
