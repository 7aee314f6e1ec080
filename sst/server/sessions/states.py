"""The states of a session on the server that holds it, and the transitions between them.

A session is OPEN until something closes it. The first cause decides its state. It changes again
only if the work that closing still does then fails. `RULES` says what each state means.
"""

from enum import Enum, auto
from typing import Literal, NamedTuple

from sst.server.http.errors import ApiError, as_api_error, has_ended, replaced, stopping
from sst.server.store.base import LeaseLostError, StoreDownError


class State(Enum):
    OPEN = auto()
    ENDED = auto()  # its host ended it
    EXPIRED = auto()  # no audio came for `server.idle_s`
    HANDED_OVER = auto()  # another gateway has a newer publisher
    STOPPED = auto()  # this server is shutting down
    DELETED = auto()
    FAILED = auto()  # a model or the disk failed
    MOVED = auto()  # another gateway has taken its lease
    STORE_DOWN = auto()  # the shared store stayed away for `server.max_outage_s`


class Rule(NamedTuple):
    next: frozenset[State]  # the states that may follow
    audio: Literal["process", "drop"]  # what becomes of audio that has already arrived
    last_step: Literal["end", "flush"] | None  # both commit the last words; "end" ends the log
    pushes: Literal["finish", "hand_over", "park", "cancel"] | None  # see `PushManager.let_go`
    is_reclaimable: bool  # whether this server may claim the session again once it has closed


_ANY = frozenset(State) - {State.OPEN}
_FAULTS = frozenset({State.FAILED, State.MOVED, State.STORE_DOWN})
_NONE = frozenset[State]()

# fmt: off
RULES = {
    #                       next     audio      last_step pushes       is_reclaimable
    State.OPEN:        Rule(_ANY,    "process", None,     None,        False),
    State.ENDED:       Rule(_FAULTS, "process", "end",    "finish",    False),
    State.EXPIRED:     Rule(_FAULTS, "process", "end",    "finish",    False),
    State.HANDED_OVER: Rule(_FAULTS, "process", "flush",  "hand_over", True),
    State.STOPPED:     Rule(_FAULTS, "process", "flush",  "park",      False),
    State.DELETED:     Rule(_NONE,   "drop",    None,     "cancel",    False),
    State.FAILED:      Rule(_NONE,   "drop",    None,     "finish",    False),
    State.MOVED:       Rule(_NONE,   "drop",    None,     "cancel",    True),
    State.STORE_DOWN:  Rule(_NONE,   "drop",    None,     "cancel",    True),
}
# fmt: on


def error_for(state: State, detail: str = "") -> ApiError:
    """What a client is told who sends audio to a session in `state`, or edits it."""
    match state:
        case State.EXPIRED:
            return ApiError(409, "idle", f"The session has ended. {detail}")
        case State.HANDED_OVER:
            return replaced()
        case State.STOPPED:
            return stopping()
        case State.DELETED:
            return ApiError(404, "not_found", "The session was deleted.")
        case State.FAILED:
            return ApiError(500, "failed", f"The session failed. {detail}")
        case State.MOVED:
            return as_api_error(LeaseLostError())
        case State.STORE_DOWN:
            return as_api_error(StoreDownError())
    return has_ended()
