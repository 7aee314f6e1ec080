"""The forms in which samples reach a session, and the media types that declare them."""

from dataclasses import dataclass
from email.message import Message

from sst.audio import SAMPLE_RATE
from sst.audio.decode import PcmDecoder
from sst.server.refusals import Refusal, not_a_form


@dataclass(frozen=True, slots=True)
class Encoding:
    rate: int
    sample_bytes: int

    @property
    def bytes_per_second(self) -> int:
        return self.rate * self.sample_bytes


DECODED = Encoding(SAMPLE_RATE, 4)  # float32, as it comes out of a media container


def pcm(rate: int) -> Encoding:
    PcmDecoder(rate)  # refuses an impossible rate before the session is touched
    return Encoding(rate, 2)


def declared_pcm(content_type: str) -> Encoding | None:
    """The raw encoding that `content_type` declares; None for a container, which is sniffed."""
    header = Message()
    header["content-type"] = content_type
    kind = header.get_content_type()
    if kind.startswith("multipart/"):
        raise not_a_form()
    if kind in ("audio/l8", "audio/l16", "audio/l24", "audio/pcmu", "audio/pcma", "audio/x-raw"):
        raise _unsupported(f"{kind} is not supported: send audio/pcm;rate=N or a media file.")
    if kind != "audio/pcm":
        return None
    options = {name: value for name, value in (header.get_params() or [])[1:] if name}
    rate = options.pop("rate", str(SAMPLE_RATE))
    if not (isinstance(rate, str) and rate.isdecimal() and len(rate) < 10):
        raise Refusal(400, "bad_audio", f"The rate must be a whole number of hertz, not {rate!r}.")
    for option in options.items() - {("channels", "1"), ("bits", "16")}:
        raise _unsupported(f"audio/pcm is 16-bit little-endian mono, not {option[0]}={option[1]}.")
    return pcm(int(rate))


def _unsupported(message: str) -> Refusal:
    return Refusal(415, "unsupported_media_type", message)
