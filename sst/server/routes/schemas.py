"""The JSON that the routes take and give."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

from sst.config.cascade import Latency
from sst.server.records import SessionRecord

Language = Annotated[str, Field(max_length=64)]


class NewSession(BaseModel):
    """All that a request may choose. Models and paths are the operator's alone."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"source": "en", "targets": ["de"]}]}
    )

    source: Language
    targets: list[Language] = Field([], max_length=16, description="empty: only transcribe")
    latency: Latency | None = None
    speakers: bool | None = Field(None, description="label each line with its speaker")


class SessionInfo(BaseModel):
    id: str
    source: str
    targets: list[str]
    latency: str
    speakers: bool
    created_at: float = Field(description="seconds since 1970")
    ended_at: float | None
    ack: int

    @classmethod
    def of(cls, record: SessionRecord, ack: int, **more: str) -> Self:
        names = ("id", "source", "targets", "latency", "created_at", "ended_at")
        return cls.model_validate(
            {name: getattr(record, name) for name in names}
            | more
            | {"ack": ack, "speakers": record.options.speakers}
        )


class CreatedSession(SessionInfo):
    token: str = Field(description="shown only here; needed to send audio, end and delete")


class SessionList(BaseModel):
    sessions: list[SessionInfo]


class Ack(BaseModel):
    ack: int = Field(description="the publisher's samples whose words are stored")


class Problem(BaseModel):
    code: str
    message: str
