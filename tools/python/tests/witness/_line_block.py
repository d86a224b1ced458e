"""Decoding: "Block of lines" in docs/format.md."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Sequence

from ._errors import DamagedTableError
from ._parts import MAX_ENTRIES, decode_gaps, decompress
from ._strip_keys import StripKeys

_START = struct.Struct("<H4I")
_SIZES = struct.Struct("<II")
_CLASSES = 42
_SKIPS = 126


def _read_gaps(data: bytes, at: int, count: int) -> tuple[bytes, bytes, int]:
    """The symbols and the low bits of this many gaps, and where they end."""
    if at + _SIZES.size > len(data):
        raise DamagedTableError("a block is cut short")
    frame_size, bits_size = _SIZES.unpack_from(data, at)
    bits_at = at + _SIZES.size + frame_size
    return decompress(data[at + _SIZES.size : bits_at], count, count), data[bits_at:][:bits_size], bits_at + bits_size


def decode_line_block(data: bytes, keys: StripKeys, first_key: int, end: int) -> Sequence[int]:
    """The keys in a block."""
    if len(data) < _START.size:
        raise DamagedTableError("a block is cut short")
    count, *outline = _START.unpack_from(data)
    if not 1 <= count <= MAX_ENTRIES:
        raise DamagedTableError(f"no block can have {count} entries")
    symbols, step_bits, at = _read_gaps(data, _START.size, count - 1)
    skip_classes, skip_bits, at = _read_gaps(data, at, sum(symbol >= _SKIPS for symbol in symbols))
    if at != len(data) or max(symbols, default=0) >= 2 * _SKIPS:
        raise DamagedTableError("a block's fields do not match its length, or it has an unknown symbol")
    steps = decode_gaps(bytes(symbol % _CLASSES for symbol in symbols), step_bits)
    skips = iter(decode_gaps(skip_classes, skip_bits))

    first, second, *lower = keys.unrank(keys.rows, first_key + 1)
    line = keys.rank([second, *lower])
    firsts, excesses, decoded = [first] * 3, [first - second], [first_key]
    for symbol, step in zip(symbols, steps):
        advance = 1 + (next(skips) if symbol >= _SKIPS else 0)
        line, second = line + advance, second + advance
        if line >= keys.lines:
            raise DamagedTableError("a block's lines pass the last")
        if second > keys.cols:
            second, *lower = keys.unrank(keys.rows - 1, line)
        first = firsts[-1 - symbol % _SKIPS // _CLASSES] + (1 + step // 2 if step % 2 else 1 - step // 2)
        if not second <= first <= keys.cols:
            raise DamagedTableError("a block has an impossible first row")
        firsts.append(first)
        excesses.append(first - second)
        decoded.append(keys.rank([first, second, *lower]) - 1)
    if decoded[-1] >= end or outline != [min(firsts), max(firsts), min(excesses), max(excesses)]:
        raise DamagedTableError("a block's keys pass its end, or do not match its outline")
    return array("Q", decoded)
