"""Positions and bites. Nothing here reads a table."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from itertools import islice
from typing import SupportsIndex

from ._errors import BadPositionError

Position = tuple[int, ...]

MAX_SIDE = 1_000_000
_EXPECTED = "a position is a sequence of integer row lengths, such as [4, 2, 2]"


def parse(rows: Iterable[SupportsIndex]) -> Position:
    """Check a caller's row lengths, and drop the empty rows."""
    # These can be iterated, but not as rows in order.
    if isinstance(rows, (str, bytes, bytearray, AbstractSet, Mapping)):
        raise BadPositionError(f"{_EXPECTED}, not a {type(rows).__name__} object")
    try:
        # The iterable may be endless.
        lengths = [operator.index(length) for length in islice(rows, MAX_SIDE + 1)]
    except TypeError as error:
        raise BadPositionError(f"{_EXPECTED}: {error}") from None
    if len(lengths) > MAX_SIDE:
        raise BadPositionError(f"a position has at most {MAX_SIDE} rows")
    for row, length in enumerate(lengths):
        if not 0 <= length <= MAX_SIDE:
            raise BadPositionError(f"the length of row {row} is not between 0 and {MAX_SIDE}")
        if row and length > lengths[row - 1]:
            raise BadPositionError(f"row lengths never increase, but {length} follows {lengths[row - 1]}")
    return tuple(length for length in lengths if length)


def transpose(position: Position) -> Position:
    columns: list[int] = []
    for height in range(len(position), 0, -1):
        columns += [height] * (position[height - 1] - len(columns))
    return tuple(columns)


def bites(position: Position) -> Iterator[tuple[int, int, Position]]:
    """Yield the row and the column of every bite, row by row, and what it leaves."""
    for row, length in enumerate(position):
        above = position[:row]
        yield row, 0, above
        end = len(position)
        for col in range(1, length):
            while position[end - 1] <= col:
                end -= 1
            yield row, col, above + (col,) * (end - row) + position[end:]
