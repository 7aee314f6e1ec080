"""JSON over HTTP, with a deadline and bounded retries."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx

from sst.config import RemoteSettings
from sst.errors import ConfigError, OutageError, ServerError, SstError

_TRANSIENT = frozenset({408, 429, 500, 502, 503, 504})  # busy, starting, or dying
_FIRST_PAUSE_S = 0.1
_LARGEST_ANSWER = 64 << 20
_LONGEST_QUOTE = 300


class JsonClient:
    """Threads may share it. Its errors reach viewers, so they hold neither key nor address."""

    def __init__(self, settings: RemoteSettings, stage: str) -> None:
        """`stage` is the section of the settings: `asr` or `mt`."""
        self.settings, self.stage = settings, stage
        variable = f"SST_{stage.upper()}_API_KEY"
        self._key_places = f"{stage}.remote.api_key or {variable}"
        self._key = (settings.api_key.get_secret_value() or os.environ.get(variable, "")).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(f"the key in {self._key_places} must be one line of ASCII")
        self._http = httpx.Client(
            base_url=settings.url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            # With a transport of its own, no proxy named in the environment is sent the speech.
            transport=httpx.HTTPTransport(limits=httpx.Limits(max_connections=None)),
        )

    def ask(self, path: str, body: Mapping[str, Any] | None = None, extra_s: float = 0) -> Any:
        """The answer to a POST of `body`, or to a GET. `extra_s` adds to the time allowed."""
        deadline = time.monotonic() + self.settings.timeout_s + extra_s
        for retry in range(self.settings.retries):
            try:
                return self._ask_once(path, body, deadline)
            except OutageError:
                pause_s = _FIRST_PAUSE_S * 2**retry
                if time.monotonic() + pause_s >= deadline:
                    raise
                time.sleep(pause_s)
        return self._ask_once(path, body, deadline)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Wrap code that parses an answer. A wrong shape becomes a `ServerError`."""
        try:
            yield
        except SstError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            raise ServerError(
                f"the server at {self.stage}.remote.url does not answer as vLLM or llama.cpp does"
            ) from None

    def _ask_once(self, path: str, body: Mapping[str, Any] | None, deadline: float) -> Any:
        method, left_s = "GET" if body is None else "POST", max(deadline - time.monotonic(), 1e-3)
        content = bytearray()
        try:
            with self._http.stream(method, path, json=body, timeout=left_s) as answer:
                for piece in answer.iter_bytes():
                    content += piece
                    if time.monotonic() > deadline:
                        raise OutageError("it timed out")
                    if len(content) > _LARGEST_ANSWER:
                        raise ServerError(f"the answer from {self.stage}.remote.url has no end")
        except httpx.TimeoutException:
            raise OutageError("it timed out") from None
        except httpx.RequestError as error:
            raise OutageError(self._quoted(str(error) or type(error).__name__)) from None
        if not answer.is_success:
            raise self._failure(answer.status_code, content.decode(errors="replace"))
        with self.reading():
            return json.loads(content.decode(errors="replace"))

    def _failure(self, status: int, content: str) -> ServerError:
        if status in _TRANSIENT:  # what it says may quote its own stack, and would help no viewer
            return OutageError(f"HTTP {status}", status)
        place = f"the server at {self.stage}.remote.url"
        if status in (401, 403):
            return ServerError(f"{place} refuses our key: check {self._key_places}", status)
        try:
            said = f": {self._quoted(json.loads(content)['error']['message'])}"
        except (LookupError, TypeError, ValueError):
            said = ""
        return ServerError(f"{place} refuses the request (HTTP {status}){said}", status)

    def _quoted(self, text: object) -> str:
        safe = str(text).replace(self._key, "***") if self._key else str(text)
        return " ".join(safe.split())[:_LONGEST_QUOTE]
