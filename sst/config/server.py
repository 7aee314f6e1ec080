"""Settings of `sst serve`."""

from sst.config.section import Section


class ServerSettings(Section):
    max_sessions: int = 8
