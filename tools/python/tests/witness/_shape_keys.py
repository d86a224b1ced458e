"""The outline and the keys: "Format 4: shapes" in docs/format.md."""

from __future__ import annotations

import struct
from bisect import bisect_right
from itertools import accumulate

from ._errors import DamagedTableError
from ._position import Position, transpose

OUTLINE_SIZE = 144


def parse_outline(root: bytes, rows: int, cols: int) -> Position:
    if len(root) < OUTLINE_SIZE:
        raise DamagedTableError("the root page has no outline")
    runs = list(struct.iter_unpack("<HH", root[-OUTLINE_SIZE:]))
    shape = tuple(length for length, count in runs for _ in range(count))
    if len(shape) != rows or shape[0] != cols or shape[-1] == 0 or list(shape) != sorted(shape, reverse=True):
        raise DamagedTableError(f"the outline is that of no shape with the sides {rows}x{cols}")
    return shape


def fits(position: Position, shape: Position) -> bool:
    return len(position) <= len(shape) and all(own <= most for own, most in zip(position, shape))


class ShapeKeys:
    def __init__(self, shape: Position) -> None:
        later_first = sorted((shape, transpose(shape)), reverse=True)
        self.turned = min(later_first, key=lambda rows: sum(row * length for row, length in enumerate(rows)))
        # _shorter[i][w] counts the ways to fill row i and those below it, with row i shorter than w.
        self._shorter: list[list[int]] = []
        below = [0, 1]
        for longest in reversed(self.turned):
            ways = (below[min(length + 1, len(below) - 1)] for length in range(longest + 1))
            below = list(accumulate(ways, initial=0))
            self._shorter.insert(0, below)
        self.end = below[-1] - 1

    def key(self, position: Position) -> int | None:
        """The key of a covered position, or None for the empty one."""
        rows = position if fits(position, self.turned) else transpose(position)
        return sum(shorter[length] for shorter, length in zip(self._shorter, rows)) - 1 if rows else None

    def position(self, key: int) -> Position:
        """The position of a key below `end`."""
        rest, lengths = key + 1, []
        for shorter in self._shorter:
            lengths.append(bisect_right(shorter, rest) - 1)
            rest -= shorter[lengths[-1]]
        return tuple(length for length in lengths if length)
