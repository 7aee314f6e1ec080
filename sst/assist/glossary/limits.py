"""How large a glossary may be. Each is well above what interpreters bring."""

from sst.errors import InputError

MAX_BYTES = 32 * 2**20
MAX_UNZIPPED_BYTES = 64 * 2**20
MAX_PARTS = 2_000
MAX_ROWS = 200_000
MAX_CELLS = 1_000_000
# Empty cells and XML elements: room for a sheet that is formatted down to its last row.
MAX_MARKUP = 4_000_000
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
MAX_CHARACTERS = 20_000_000
MAX_TERMS = 500_000
MAX_TERM_CHARACTERS = 300
MAX_XML_DEPTH = 64
MAX_TAG_BYTES = 2**20

TOO_LONG = f"a term is over the limit of {MAX_TERM_CHARACTERS} characters"


def check(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"the glossary is over the limit of {limit:,} {things}")


def is_too_long(term: str) -> bool:
    return len(term) > MAX_TERM_CHARACTERS


class Budget:
    """A limit on something that is counted as it comes."""

    def __init__(self, limit: int, things: str) -> None:
        self._limit, self._things, self._spent = limit, things, 0

    def spend(self, count: int = 1) -> None:
        self._spent += count
        check(self._spent, self._limit, self._things)
