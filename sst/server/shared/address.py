"""Where the shared store is, and how to speak of it without its password."""

from typing import Any
from urllib.parse import unquote, urlsplit

import redis
import redis.asyncio
from redis.connection import parse_url

from sst.errors import ConfigError

TIMEOUT_S = 5.0


class Address:
    def __init__(self, url: str, password: str | None = None) -> None:
        try:
            parts, options = urlsplit(url), parse_url(url)  # type: ignore[no-untyped-call]
            # An unescaped / ? or # ends the host early, and the password would be taken for one.
            if parts.scheme != "unix" and url.count("@") != parts.netloc.count("@"):
                raise ValueError
        except ValueError:  # its own message may quote the password
            raise ConfigError(
                "server.store_url is not redis://HOST:PORT/DB, rediss://HOST:PORT/DB or"
                " unix://PATH. Percent-encode a password in it, or set SST_STORE_PASSWORD"
            ) from None
        self._url = url
        self._password: str | None = options.get("password") or password or None
        self._public = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{unquote(parts.path)}"

    def __str__(self) -> str:
        return self._public

    def client(self) -> Any:
        return redis.Redis.from_url(self._url, **self._options())

    def async_client(self) -> Any:
        return redis.asyncio.Redis.from_url(self._url, **self._options())

    def explain(self, error: BaseException) -> str:
        message = str(error) or type(error).__name__
        return message.replace(self._password, "***") if self._password else message

    def _options(self) -> dict[str, Any]:
        return {
            "password": self._password,
            "protocol": 2,  # the default differs between releases of redis-py
            "decode_responses": True,
            "socket_timeout": TIMEOUT_S,
            "socket_connect_timeout": TIMEOUT_S,
            "max_connections": 1024,  # one for each thread that may be writing
        }
