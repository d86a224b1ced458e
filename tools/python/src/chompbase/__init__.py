"""Read the tables that `chomp solve` writes.

with chompbase.open("7x9.chomp") as table:
    table.outcome([4, 2, 2])  # 'P'
"""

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
