"""Which caption URLs a host may paste. A URL is a credential, so no message repeats any of it."""

from typing import Literal, NamedTuple

import httpx

from sst.config import CaptionSettings
from sst.errors import InputError

ServiceName = Literal["zoom", "teams", "youtube"]

MAX_URL_CHARACTERS = 8192


class _Home(NamedTuple):
    domain: str
    path: str
    schemes: tuple[str, ...] = ("https",)


_HOMES: dict[ServiceName, _Home] = {
    "zoom": _Home("zoom.us", "/closedcaption"),
    "teams": _Home("captions.office.microsoft.com", "/cartcaption"),
    "youtube": _Home("upload.youtube.com", "/closedcaption", ("https", "http")),
}


def service_of(pasted: str, settings: CaptionSettings) -> ServiceName:
    """Whose rules the URL is to be used by. This makes no connection."""
    url = _parsed(pasted)
    more: dict[ServiceName, tuple[str, ...]] = {
        "zoom": settings.zoom_hosts,
        "teams": settings.teams_hosts,
        "youtube": settings.youtube_hosts,
    }
    for service, hosts in more.items():
        if any(httpx.URL(f"{url.scheme}://{host}").netloc == url.netloc for host in hosts):
            return service
    host = url.raw_host.decode()
    for service, home in _HOMES.items():
        if host == home.domain or host.endswith(f".{home.domain}"):
            _check_against(home, url)
            return service
    raise InputError(
        "Captions go only to Zoom, Teams and YouTube, and this URL's host is none of theirs. "
        "The server's operator can allow others (captions.zoom_hosts, teams_hosts, youtube_hosts)."
    )


def _parsed(pasted: str) -> httpx.URL:
    """By the parser that will also make the requests, so that the two cannot disagree."""
    if len(pasted) > MAX_URL_CHARACTERS:
        raise InputError(f"The caption URL is longer than {MAX_URL_CHARACTERS} characters.")
    try:
        url = httpx.URL(pasted)
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise InputError("That is not a URL: paste the whole caption URL, from http onwards.")
    if url.userinfo:
        raise InputError("A caption URL has no user name or password before its host.")
    is_sent_as_pasted = url.query.decode() == pasted.partition("?")[2] and "#" not in pasted
    if not is_sent_as_pasted or not all(map(_is_label, url.raw_host.split(b"."))):
        raise InputError("The caption URL holds a space or another stray character: copy it again.")
    return url


def _is_label(label: bytes) -> bool:
    """Of a host's name, or an IPv6 address."""
    return label.translate(None, b"-_:").isalnum()


def _check_against(home: _Home, url: httpx.URL) -> None:
    if url.scheme not in home.schemes or url.port is not None:
        raise InputError(f"A caption URL at {home.domain} begins with https:// and has no port.")
    if url.path != home.path or not url.query:
        raise InputError(
            f"That is not a caption URL, which at {home.domain} has {home.path}? and then its key."
        )
