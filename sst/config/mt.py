"""Settings of the translator."""

from sst.config.decoding import DecodingSettings


class MtSettings(DecodingSettings):
    pass
