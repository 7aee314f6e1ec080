"""Zeroes the unused middle of SQLite's pages, which `secure_delete` misses.

When SQLite moves a row to another page, the old copy may stay there, and outlive the row. VACUUM
would remove it too, but stops every session for as long as it takes to copy the whole store.
The layout is that of https://sqlite.org/fileformat.html, under "B-tree Pages".
"""

import struct
from typing import BinaryIO

# By a page's first byte. Any other page starts with a page's number, whose first byte is less.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
MOST_PAGES = (1 << 25) - 1  # up to which that holds: 128 GiB


def scrub(file: BinaryIO, page_bytes: int, pages: range) -> None:
    """`pages` count from 0. SQLite must have none of them in its log or its cache."""
    for number in pages:
        file.seek(number * page_bytes)
        page = file.read(page_bytes)
        if header := _HEADER_BYTES.get(page[0]):
            cells, end = struct.unpack_from(">HH", page, 3)
            start = header + 2 * cells
            if (gap := page[start:end]) != bytes(len(gap)):
                file.seek(number * page_bytes + start)
                file.write(bytes(len(gap)))
