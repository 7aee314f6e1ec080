"""Settings of the captions that a server pushes to Zoom, Teams and YouTube."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from sst.config.section import Section


def _split_at_commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _checked_host(host: str) -> str:
    parts = urlsplit(f"//{host}")
    if not parts.hostname or parts.netloc != host or set(host) & set("@*") or parts.port == 0:
        raise ValueError("it should be HOST or HOST:PORT, such as captions.example.org:8443")
    return host


def _checked_proxy(url: SecretStr) -> SecretStr:
    parts = urlsplit(url.get_secret_value())
    if url and (parts.scheme not in ("http", "https") or not parts.hostname):
        raise ValueError("it should be a URL such as http://proxy.example.org:3128")
    return url


Hosts = Annotated[
    tuple[Annotated[str, AfterValidator(_checked_host)], ...], BeforeValidator(_split_at_commas)
]


class CaptionSettings(Section):
    zoom_hosts: Hosts = Field((), description="more hosts that take captions as Zoom does")
    teams_hosts: Hosts = Field((), description="more hosts that take captions as Teams does")
    youtube_hosts: Hosts = Field((), description="more hosts that take captions as YouTube does")
    proxy_url: Annotated[SecretStr, AfterValidator(_checked_proxy)] = Field(
        SecretStr(""), description="the HTTP proxy that pushes go through; empty: none"
    )
    max_pushes: int = Field(16, ge=1, description="pushes of one session")
    max_queued: int = Field(50, ge=1, description="captions that wait for one push")
    timeout_s: float = Field(3, gt=0, le=60, description="one request to a service")
    retry_s: float = Field(5, ge=0, le=60, description="a caption is tried for this long")
    heartbeat_s: float = Field(30, gt=0, description="YouTube gets a heartbeat after this silence")
