"""Settings of `sst serve`."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, field_validator

from sst.config.section import Section
from sst.languages import normalise

Language = Annotated[str, AfterValidator(normalise)]


class ServerSettings(Section):
    source: Language = Field("en", description="the language whose models are loaded at the start")
    targets: tuple[Language, ...] = Field(("de",), description="its translations, loaded with it")
    public_url: str = Field("", description="the address in links and QR codes; empty: found")
    workers: int = Field(2, ge=1, le=256, description="model calls that run at once")
    stall_s: float = Field(60, gt=0, description="a step that takes longer ends its session")
    idle_s: float = Field(900, gt=0, description="a session without audio for this long ends")
    retention_days: float = Field(
        0, ge=0, description="a session is erased this long after its end; 0: never"
    )
    max_sessions: int = Field(16, ge=1, description="sessions that have not ended")
    max_new_per_minute: int = Field(3000, ge=1, description="sessions created in any minute")
    max_requests_per_minute: int = Field(60_000, ge=1, description="from one address")
    max_models: int = Field(24, ge=1, description="recognisers and translators that are loaded")
    max_viewers: int = Field(4000, ge=1, description="open event streams, over all sessions")
    max_json_kb: int = Field(64, ge=1, description="one JSON request body")
    max_frame_kb: int = Field(4096, ge=1, description="one WebSocket message")
    max_upload_mb: int = Field(8192, ge=1, description="one audio request body")
    max_voice_mb: int = Field(32, ge=1, description="one recording of a voice to enrol")
    max_glossary_mb: int = Field(32, ge=1, le=32, description="one glossary, or one edit of it")
    max_held_mb: int = Field(128, ge=1, description="glossaries and voices that wait to be read")
    store_url: SecretStr = Field(
        SecretStr(""), description="the Valkey or Redis that gateways share; empty: SQLite"
    )
    lease_s: float = Field(
        10, ge=1, le=3600, description="a gateway that is silent for this long loses its sessions"
    )
    max_outage_s: float = Field(30, ge=0, description="how long a session waits for that store")

    @field_validator("targets", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return value.split(",") if isinstance(value, str) else value

    @field_validator("public_url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        is_plain = parts.hostname and not (parts.query or parts.fragment or parts.username)
        if url and not (parts.scheme in ("http", "https") and is_plain):
            raise ValueError("give an address such as https://captions.example.org")
        return url.rstrip("/")
