"""Decoding: "Page" and "Block" in docs/format.md. A good checksum does not make a part well formed."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import zstandard

from ._errors import DamagedTableError

MAX_PAGE = 31_872
MAX_BLOCK = 65_536
MAX_ENTRIES = 4_096
_ESCAPE = 15

_POINTER = struct.Struct("<QQII")
_BLOCK_START = struct.Struct("<HII")
_LINE = struct.Struct("<Bi")

# The gap between two keys is stored as a class and some low bits. These lists give each class's number
# of low bits, and its smallest gap.
_LOW_BITS = [max(c // 2 - 1, 0) for c in range(128)]
_SMALLEST_GAP = [(c - 2 * k) << k for c, k in enumerate(_LOW_BITS)]


class Pointer(NamedTuple):
    """Where a page or a block is in the file. It holds the keys in `range(first, end)`."""

    first: int
    offset: int
    length: int
    crc: int
    end: int


class Page:
    def __init__(self, data: bytes, first: int, end: int) -> None:
        size = int.from_bytes(data[:4], "little") * _POINTER.size
        if not 0 < size <= len(data) - 4:
            raise DamagedTableError("a page has an impossible number of pointers")
        fields = list(_POINTER.iter_unpack(data[4 : 4 + size]))
        self.keys = [field[0] for field in fields]
        ends = [*self.keys[1:], end]
        if self.keys[0] != first or any(key >= after for key, after in zip(self.keys, ends)):
            raise DamagedTableError("a page's keys are out of order")
        self.pointers = [Pointer._make((*field, after)) for field, after in zip(fields, ends)]


class Block:
    keys: Sequence[int]

    @classmethod
    def of_keys(cls, keys: Sequence[int]) -> Block:
        """A block without plies whose keys have been decoded some other way."""
        block = cls.__new__(cls)
        block.keys = keys
        return block

    def __init__(self, data: bytes, first: int, end: int, has_plies: bool) -> None:
        if len(data) < _BLOCK_START.size:
            raise DamagedTableError("a block is cut short")
        count, classes_size, bits_size = _BLOCK_START.unpack_from(data)
        if not 1 <= count <= MAX_ENTRIES:
            raise DamagedTableError(f"no block can have {count} entries")
        bits_at = _BLOCK_START.size + classes_size
        line_at = bits_at + bits_size
        if (line_at + _LINE.size > len(data)) if has_plies else (line_at != len(data)):
            raise DamagedTableError("a block's fields do not match its length")
        classes = decompress(data[_BLOCK_START.size : bits_at], count - 1, count - 1)
        self.keys = _decode_keys(classes, data[bits_at:line_at], first, end)
        if has_plies:
            self._slope: int
            self._base: int
            self._slope, self._base = _LINE.unpack_from(data, line_at)
            self._distances = _decode_distances(data[line_at + _LINE.size :], count)

    def plies(self, entry: int, cells: int) -> int:
        """The plies of the entry at this index, whose position has `cells` cells. The table must have plies."""
        return 2 * (self._base + self._slope * cells // 64 + self._distances[entry]) + 1


def decompress(frame: bytes, least: int, most: int) -> bytes:
    try:
        # The decoder allocates the size that the frame states, so that is checked first.
        if not least <= zstandard.frame_content_size(frame) <= most:
            raise DamagedTableError("a zstd frame states an impossible size")
        return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise DamagedTableError(f"a zstd frame cannot be decoded: {error}") from None


def decode_gaps(classes: bytes, bits: bytes) -> list[int]:
    if classes and not 1 <= min(classes) <= max(classes) <= 127:
        raise DamagedTableError("a block has an unknown class")
    gaps = []
    pool = pooled = taken = 0
    for c in classes:
        low_bits = _LOW_BITS[c]
        if pooled < low_bits:
            pool |= int.from_bytes(bits[taken : taken + 8], "little") << pooled
            pooled += 64
            taken += 8
        gaps.append(_SMALLEST_GAP[c] + (pool & ((1 << low_bits) - 1)))
        pool >>= low_bits
        pooled -= low_bits
    if taken - pooled // 8 != len(bits):
        raise DamagedTableError("a block's low bits do not match its classes")
    return gaps


def _decode_keys(classes: bytes, bits: bytes, first: int, end: int) -> Sequence[int]:
    keys = list(accumulate(decode_gaps(classes, bits), initial=first))
    if keys[-1] >= end:
        raise DamagedTableError("a block's keys pass its end")
    return array("Q", keys)


def _decode_distances(frame: bytes, count: int) -> Sequence[int]:
    packed = (count + 1) // 2
    data = decompress(frame, packed, packed + 4 * count)
    distances = [nibble for byte in data[:packed] for nibble in (byte & 15, byte >> 4)][:count]
    if len(data) != packed + 4 * distances.count(_ESCAPE):
        raise DamagedTableError("a block's distances do not match their length")
    escaped = struct.iter_unpack("<i", data[packed:])
    return array("i", [next(escaped)[0] if distance == _ESCAPE else distance for distance in distances])
