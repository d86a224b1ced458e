"""What can go wrong, apart from the system's own OSError."""

from __future__ import annotations

import errno


class ChompError(Exception):
    """The base of this package's exceptions."""


class BadPositionError(ChompError, ValueError):
    """The argument is not a position."""


class UncoveredError(ChompError, LookupError):
    """Neither the position nor its transpose fits the table's arena."""


class DamagedTableError(ChompError):
    """The table is cut short, fails a checksum, cannot be decoded or contradicts itself."""


class UnsupportedTableError(ChompError):
    """The file is not a table, or has a version or a feature that this reader does not know."""


class BadOptionError(ChompError, ValueError):
    """An argument other than a position cannot be used as it is given."""


class NoPliesError(ChompError, ValueError):
    """The question needs game lengths, and the table has outcomes only."""


class DoesNotFitError(ChompError):
    """The arena needs more memory or disk than it may have, or is too large for any table."""


class CheckpointError(ChompError):
    """The work directory is in use, or holds a checkpoint of another solve."""


class StoppedError(ChompError):
    """A solve has reached its time limit. The same call continues from its checkpoint."""


_BY_CODE: dict[str, type[ChompError]] = {
    "bad_position": BadPositionError,
    "bad_option": BadOptionError,
    "needs_plies": NoPliesError,
    "uncovered": UncoveredError,
    "needs_grundy": UncoveredError,
    "damaged_table": DamagedTableError,
    "wrong_table": DamagedTableError,
    "unsupported_table": UnsupportedTableError,
    "too_large": DoesNotFitError,
    "does_not_fit": DoesNotFitError,
    "exhausted": DoesNotFitError,
    "busy": CheckpointError,
    "checkpoint": CheckpointError,
    "stopped": StoppedError,
}


def for_code(code: str, message: str, number: int | None) -> Exception:
    """The exception for an error of the Rust library. The native module calls this."""
    if code == "exists":
        return FileExistsError(errno.EEXIST, message)
    if code == "io":
        return OSError(message) if number is None else OSError(number, message)
    return _BY_CODE.get(code, ChompError)(message)
