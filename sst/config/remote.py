"""Settings of a model that runs in a separate server."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from sst.config.section import Section


def _server_root(url: str) -> str:
    """OpenAI's clients are given the address with `/v1`, so that form is taken too."""
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
        raise ValueError("it should be an address such as http://127.0.0.1:8001")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("it should hold no password or query; a key goes in remote.api_key")
    return url.rstrip("/").removesuffix("/v1")


class RemoteSettings(Section):
    url: Annotated[str, AfterValidator(_server_root)] = Field(
        "", description="of a vLLM or llama.cpp server; empty runs it in process"
    )
    api_key: SecretStr = Field(
        SecretStr(""), description="else `SST_ASR_API_KEY` or `SST_MT_API_KEY` is read"
    )
    model: str = Field("", description="its name on a server that has several")
    candidates: int = Field(20, ge=2, le=1000, description="probabilities asked for at each token")
    timeout_s: float = Field(10, gt=0, le=600, description="for an answer, retries included")
    retries: int = Field(2, ge=0, le=10, description="before a failure counts as an outage")
    backlog_s: float = Field(300, ge=1, le=3600, description="speech kept during an outage")
    wait_s: float = Field(30, ge=0, le=3600, description="finished input waits out an outage")
