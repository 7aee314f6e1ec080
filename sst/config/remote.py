"""Settings of a model that runs in a separate server."""

from pydantic import Field

from sst.config.section import Section


class RemoteSettings(Section):
    url: str = Field("", description="of a vLLM or llama.cpp server; empty runs it in process")
