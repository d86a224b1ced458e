"""A reader in pure Python, written from docs/format.md alone. It shares no code with the Rust one."""

from ._errors import BadPositionError, ChompError, DamagedTableError, UncoveredError, UnsupportedTableError
from ._table import Analysis, Bite, Move, Table, open

__all__ = [
    "Analysis",
    "BadPositionError",
    "Bite",
    "ChompError",
    "DamagedTableError",
    "Move",
    "Table",
    "UncoveredError",
    "UnsupportedTableError",
    "open",
]
