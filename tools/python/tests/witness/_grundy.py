"""Keys and blocks: "Format 3: Grundy values" in docs/format.md."""

from __future__ import annotations

from math import comb

from ._errors import DamagedTableError
from ._parts import Block, decompress
from ._position import Position, transpose

MAX_VALUES = 16_384


def _rank(rows: int, lengths: Position) -> int:
    return sum(comb(rows - row + length - 1, rows - row) for row, length in enumerate(lengths[:rows]))


def _in_square(side: int) -> int:
    return (comb(2 * side, side) + (1 << side)) // 2


def _before(shape: Position) -> int:
    if not shape:
        return 0
    width = shape[0]
    if len(shape) > width:
        cut = shape[:width]
        return _before(cut) + (cut >= transpose(cut))
    wider_than_tall = _rank(width - 2, shape[1:]) + (len(shape) == width) if width > 1 else 0
    return _in_square(width - 1) + wider_than_tall + _before(tuple(length - 1 for length in shape[1:] if length > 1))


class GrundyKeys:
    def __init__(self, rows: int, cols: int) -> None:
        self._rows, self._cols = rows, cols
        self.end = self._count((cols,) * rows) + 1

    def _count(self, shape: Position) -> int:
        """How many stored positions come before a shape that is not empty."""
        if shape[0] <= self._rows:
            return _before(shape) - 1
        return _in_square(self._rows) + _rank(self._rows, shape) - comb(2 * self._rows, self._rows) - 1

    def key(self, position: Position) -> int | None:
        """The key of a covered position, or None for the empty one."""
        return self._count(max(position, transpose(position))) if position else None

    def position(self, key: int) -> Position:
        """The position of a key below `end`, which is the last shape with so few before it."""
        shape: Position = ()
        while len(shape) < self._rows:
            fits, too_long = 0, (shape[-1] if shape else self._cols) + 1
            while too_long - fits > 1:
                length = (fits + too_long) // 2
                fits, too_long = (length, too_long) if self._count((*shape, length)) <= key else (fits, length)
            if not fits:
                break
            shape = (*shape, fits)
        return shape


class ValueBlock(Block):
    """Its `keys` are those of the P-positions, as in any other block."""

    def __init__(self, data: bytes, first: int, end: int) -> None:
        count, high_at = end - first, 4 + int.from_bytes(data[:4], "little")
        if count > MAX_VALUES or high_at > len(data):
            raise DamagedTableError("a block's fields do not match its length")
        lows = decompress(data[4:high_at], count, count)
        highs = decompress(data[high_at:], count, count) if data[high_at:] else bytes(count)
        self.first = first
        self.values = [low + 256 * high for low, high in zip(lows, highs)]
        self.keys = [key for key, value in enumerate(self.values, first) if value == 0]
