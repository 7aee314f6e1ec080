"""The JSON that the routes take and give."""

from dataclasses import asdict
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from sst.config import Latency
from sst.server.records import Position, SessionRecord

Language = Annotated[str, Field(max_length=64)]


class NewSession(BaseModel):
    """All that a request may choose. Models and paths are the operator's alone."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"source": "en", "targets": ["de"]}]}
    )

    source: Language | None = None
    targets: list[Language] = Field([], max_length=16, description="empty: only transcribe")
    between: list[Language] | None = Field(
        None, description="in place of source and targets: each is translated into the other"
    )
    title: str = Field("", max_length=200)
    latency: Latency | None = None
    speakers: bool | None = Field(None, description="label each line with its speaker")

    @field_validator("title")
    @classmethod
    def _on_one_line(cls, title: str) -> str:
        return " ".join(title.split())

    @model_validator(mode="after")
    def _one_way_or_two(self) -> Self:
        if self.between is None and self.source is None:
            problem = "give `source`, or two languages as `between`"
        elif self.between is not None and (self.source is not None or self.targets):
            problem = "`between` replaces `source` and `targets`: give one or the other"
        elif self.between is not None and len(self.between) != 2:
            problem = f"`between` takes two languages, not {len(self.between)}"
        else:
            return self
        raise PydanticCustomError("languages", "{problem}", {"problem": problem})


class SessionInfo(BaseModel):
    id: str
    title: str
    source: str | None = Field(description="null in a two-way session")
    targets: list[str]
    between: list[str] | None
    latency: str
    speakers: bool
    created_at: float = Field(description="seconds since 1970")
    ended_at: float | None
    ack: int
    received: int = Field(description="the publisher's samples that were heard; at least `ack`")

    @classmethod
    def of(cls, record: SessionRecord, position: Position, **more: str) -> Self:
        names = ("id", "source", "targets", "between", "latency", "created_at", "ended_at")
        return cls.model_validate(
            {name: getattr(record, name) for name in names}
            | asdict(record.options)
            | {"ack": position.ack, "received": position.received}
            | more
        )


class CreatedSession(SessionInfo):
    token: str = Field(description="shown only here; needed to send audio, end and delete")


class SessionList(BaseModel):
    sessions: list[SessionInfo]


class SessionStatus(BaseModel):
    ended: bool
    viewers: int = Field(description="open event streams")
    publishing: bool = Field(description="whether a publisher is connected")
    backlog_s: float = Field(description="audio that has arrived and awaits processing")
    lag_s: float | None = Field(description="from the arrival of a recent word to its commit")


class Ack(BaseModel):
    ack: int = Field(description="the publisher's samples whose words are stored")


class Problem(BaseModel):
    code: str
    message: str
