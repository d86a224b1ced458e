"""Positions, as callers give them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from itertools import islice
from typing import Literal, SupportsIndex, Union

from . import _native
from ._errors import BadPositionError
from ._picture import svg

PositionLike = Union[str, Iterable[SupportsIndex]]
Notation = Literal["rows", "poison-last", "columns", "chocoholic", "picture", "flipped-picture"]

MAX_SIDE = 1_000_000
_EXPECTED = 'a position is text, such as "4x6", or a sequence of integer row lengths, such as [4, 2, 2]'


def parse(position: PositionLike, notation: Notation = "rows") -> tuple[int, ...]:
    """A caller's position as row lengths, with no empty row."""
    if isinstance(position, str):
        return tuple(_native.read_position(position, notation))
    if notation != "rows":
        raise BadPositionError(f"a notation is for text, and this position is a {type(position).__name__} object")
    # These can be iterated, but not as rows in order.
    if isinstance(position, (bytes, bytearray, AbstractSet, Mapping)):
        raise BadPositionError(f"{_EXPECTED}, not a {type(position).__name__} object")
    try:
        # The iterable may be endless.
        lengths = [operator.index(length) for length in islice(position, MAX_SIDE + 1)]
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


class Position(tuple[int, ...]):
    """A tuple of row lengths that a notebook shows as a picture. Any sequence of integers serves as a position too.

    >>> Position("3311", notation="chocoholic")
    Position((4, 2, 2))
    """

    __slots__ = ()

    def __new__(cls, position: PositionLike, notation: Notation = "rows") -> Position:  # noqa: PYI034 (Self needs Python 3.11)
        return super().__new__(cls, parse(position, notation))

    def after(self, bite: tuple[int, int]) -> Position:
        """What a bite leaves. Its row and its column count from 0 at the poison."""
        row, col = bite
        if not (0 <= row < len(self) and 0 <= col < self[row]):
            raise BadPositionError(f"the position has no cell ({row},{col})")
        return Position((*self[:row], *(min(length, col) for length in self[row:])))

    def transposed(self) -> Position:
        """The position with its rows and columns exchanged."""
        return Position(self.write("columns"))

    def write(self, notation: Notation = "rows") -> str:
        """The position as text, which every call that takes this notation reads back."""
        return _native.write_position(self, notation)

    def __repr__(self) -> str:
        return f"Position({tuple(self)!r})"

    def _repr_svg_(self) -> str:
        return svg(self)
