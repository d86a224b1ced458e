"""The keys and lines of format 2: "Strips" in docs/format.md."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb

from ._position import Position, transpose


def _shapes(rows: int, width: int) -> int:
    return comb(rows + width, rows) if width >= 0 else 0


class StripKeys:
    """The keys of an arena with `rows <= cols`."""

    def __init__(self, rows: int, cols: int) -> None:
        self.rows = rows
        self.cols = cols
        self.end = _shapes(rows, cols) - 1
        self.lines = _shapes(rows - 1, cols)

    def rank(self, lengths: Sequence[int]) -> int:
        most = self.cols - 1
        return sum(_shapes(rows, most) - _shapes(rows, most - length) for rows, length in enumerate(lengths, 1))

    def unrank(self, rows: int, rank: int) -> Position:
        """The shape with this rank among those of up to `rows` rows, with its empty rows."""
        rest = _shapes(rows, self.cols) - 1 - rank
        lengths = []
        for left in range(rows, 0, -1):
            low, high = 0, self.cols
            while low < high:
                middle = (low + high + 1) // 2
                low, high = (middle, high) if _shapes(left, middle - 1) <= rest else (low, middle - 1)
            rest -= _shapes(left, low - 1)
            lengths.append(self.cols - low)
        return tuple(reversed(lengths))

    def key(self, position: Position) -> int | None:
        """The key of a covered position, or None for one that is N without a lookup."""
        if not position:
            return None
        if len(position) > position[0]:
            position = transpose(position)
        if len(position) == position[0] and sum(position) != 2 * position[0] - 1:
            return None
        return self.rank(position) - 1

    def position(self, key: int) -> Position:
        """The position of a key below `end`."""
        return tuple(filter(None, self.unrank(self.rows, key + 1)))
