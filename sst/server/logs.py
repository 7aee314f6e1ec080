"""Logging to standard error that holds no credential."""

import logging
import os
import re

# A query may hold a token or a caption service's signature, and an id lets anyone read a session.
_QUERY = re.compile(r'(?<=\S)\?[^\s"]+')
_PASSWORD = re.compile(r"(?<=://)[^/\s]+@")
_ID_OR_TOKEN = re.compile(r"([0-9a-f]{8})[0-9a-f]{24,}")
_KEY_VARIABLE = re.compile(r"SST_\w*(KEY|PASSWORD)")
_SHORTEST_KEY = 6  # a shorter one would match ordinary words, and so give itself away


class Redacting(logging.Formatter):
    """Works on the finished text, so that it covers tracebacks and other libraries' messages."""

    def __init__(self, *keys: str | None) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        given = (value for name, value in os.environ.items() if _KEY_VARIABLE.fullmatch(name))
        stripped = (key.strip() for key in (*keys, *given) if key)
        self._keys = [key for key in stripped if len(key) >= _SHORTEST_KEY]

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for key in self._keys:
            text = text.replace(key, "***")
        return _ID_OR_TOKEN.sub(r"\1", _PASSWORD.sub("", _QUERY.sub("", text)))


def start_logging(api_key: str | None = None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(api_key))
    logging.getLogger().handlers = [handler]
    for name in ("uvicorn", "sst.server"):
        logging.getLogger(name).setLevel(logging.INFO)
