"""Logging to standard error that holds no credential."""

import logging
import re

# A query may hold a token, and a whole session id lets anyone read the session.
_QUERY = re.compile(r"\?.*", re.DOTALL)
_SESSION_ID = re.compile(r"([0-9a-f]{8})[0-9a-f]{24}")


def _redact_paths(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            _SESSION_ID.sub(r"\1", _QUERY.sub("", arg))
            if isinstance(arg, str) and "/" in arg
            else arg
            for arg in record.args
        )
    return True


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for name in ("uvicorn.access", "uvicorn.error"):
        logging.getLogger(name).addFilter(_redact_paths)
    for name in ("uvicorn", "sst.server"):
        logger = logging.getLogger(name)
        logger.handlers = [handler]
        logger.setLevel(logging.INFO)
        logger.propagate = False
