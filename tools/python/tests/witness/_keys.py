"""From positions to keys and back: "Keys" in docs/format.md."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from ._position import Position, transpose


class Keys:
    """The keys of an arena. It must have `rows <= cols` and under 2^64 shapes, so that the lists take a few MB."""

    def __init__(self, rows: int, cols: int) -> None:
        self._rows = rows
        # _narrower[m][w] is the number of shapes with at most m rows that are narrower than w.
        self._narrower = [[0] + [1] * (cols + 1)]
        for _ in range(1, rows):
            self._narrower.append(list(accumulate(self._narrower[-1])))
        # _first[w - 2] is the first key of width w.
        sizes = (self._narrower[min(rows, width - 1) - 1][width + 1] for width in range(2, cols + 1))
        self._first = list(accumulate(sizes, initial=rows))
        self.end = self._first[-1]

    def key(self, position: Position) -> int | None:
        """The key of a covered position, or None for one that is N without a lookup."""
        if not position:
            return None
        if len(position) > position[0]:
            position = transpose(position)
        width = position[0]
        if len(position) == width:
            return width - 1 if sum(position) == 2 * width - 1 else None
        key = self._first[width - 2]
        below = min(self._rows, width - 1)
        for length in position[1:]:
            below -= 1
            key += self._narrower[below][length]
        return key

    def position(self, key: int) -> Position:
        """The position of a key below `end`."""
        if key < self._rows:
            return (key + 1,) + (1,) * key
        width = bisect_right(self._first, key) + 1
        rest = key - self._first[width - 2]
        below = min(self._rows, width - 1)
        lengths = [width]
        while rest:
            below -= 1
            narrower = self._narrower[below]
            length = bisect_right(narrower, rest) - 1
            lengths.append(length)
            rest -= narrower[length]
        return tuple(lengths)
