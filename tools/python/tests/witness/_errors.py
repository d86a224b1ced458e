"""What can go wrong, apart from the system's own OSError."""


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
