"""How large a glossary may be. Each is well above what interpreters bring."""

from sst.errors import InputError

MAX_BYTES = 32 * 2**20
MAX_UNZIPPED_BYTES = 128 * 2**20
MAX_ROWS = 200_000
MAX_COLUMNS = 256
MAX_CELLS = 2_000_000
MAX_TERMS = 500_000
MAX_TERM_CHARACTERS = 300
MAX_CHARACTERS = 20_000_000
MAX_XML_DEPTH = 64


def check(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"the glossary is over the limit of {limit:,} {things}")
