"""What is known of a push: the part that its host may see, and the whole that is stored."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from sst.captions.pieces import Pending
from sst.server.http.access import digest
from sst.server.store.base import Store

ServiceName = Literal["zoom", "teams", "youtube"]

ATTACHMENT = "pushes"
_MOST_RETIRED = 64


class PushFailure(BaseModel):
    message: str
    status: int | None = Field(
        default=None, description="the service's HTTP status, if it gave one"
    )
    at: float = Field(description="Unix time")


class PushInfo(BaseModel):
    """What a host may see of a push. The URL never leaves the server."""

    id: str
    service: ServiceName
    lang: str
    state: Literal["waiting", "live", "failing", "ended"] = "waiting"
    sent: int = Field(default=0, description="captions that the service accepted")
    failed: int = Field(default=0, description="captions given up after their retries")
    dropped: int = Field(default=0, description="captions left out, as the service fell behind")
    queued: int = 0
    last_failure: PushFailure | None = None


class Caption(BaseModel):
    text: str
    at: float
    is_last: bool
    seq: int | None = None  # given when it is first tried, and kept through a restart


class PushState(BaseModel):
    """Consistent between any two awaits: each word up to `after` is sent, queued or pending."""

    info: PushInfo
    url: str = Field(repr=False)
    after: int  # an event's id
    seq: int = 0  # the latest in use
    latest_at: float = 0.0  # of any caption
    queue: list[Caption] = []
    pending: dict[int, Pending] = {}

    def shown(self, has_ended: bool) -> PushInfo:
        state = "ended" if has_ended else self.info.state
        return self.info.model_copy(update={"queued": len(self.queue), "state": state})


class StoredPushes(BaseModel, hide_input_in_errors=True):
    format: Literal[1] = 1
    pushes: list[PushState] = []
    retired: dict[str, int] = {}  # the `seq` of removed URLs, by digest, should they come back

    @classmethod
    def of(cls, store: Store, session: str) -> Self:
        return cls.model_validate_json(store.attachment(session, ATTACHMENT) or "{}")

    def retire(self, state: PushState) -> None:
        self.pushes.remove(state)
        self.retired[digest(state.url)] = state.seq
        if len(self.retired) > _MOST_RETIRED:
            del self.retired[next(iter(self.retired))]
