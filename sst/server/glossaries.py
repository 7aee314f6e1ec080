"""A session's glossary: kept in the store, and edited during the talk."""

import json
from collections.abc import Sequence
from dataclasses import replace

from sst.assist.glossary import Entry, Glossary
from sst.assist.glossary.model import within_limits
from sst.server.storage import Storage

ATTACHMENT = "glossary"


def stored_json(store: Storage, session: str) -> str:
    return store.attachment(session, ATTACHMENT) or _as_json(Glossary())


def load(store: Storage, session: str) -> Glossary:
    return Glossary.from_dict(json.loads(stored_json(store, session)))


def save(store: Storage, session: str, glossary: Glossary) -> str:
    """Gives the JSON that was stored."""
    text = _as_json(glossary)
    store.save_attachment(session, ATTACHMENT, text)
    return text


def edited(glossary: Glossary, add: Sequence[Entry], remove: Sequence[Entry]) -> Glossary:
    """New entries come first, and so win a shared term. Doing it twice changes nothing more."""
    added = {_identity(entry): entry for entry in add}
    gone = added.keys() | map(_identity, remove)
    kept = (entry for entry in glossary.entries if _identity(entry) not in gone)
    return replace(glossary, entries=within_limits([*added.values(), *kept]))


def _identity(entry: Entry) -> frozenset[tuple[str, tuple[str, ...]]]:
    return frozenset(entry.items())


def _as_json(glossary: Glossary) -> str:
    return json.dumps(glossary.to_dict(), ensure_ascii=False)
