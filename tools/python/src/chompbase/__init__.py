"""Solve the game Chomp, and query its tables.

table = chompbase.solve("7x9", skip_solved=True)
table.outcome([4, 2, 2])  # 'P'
"""

from ._errors import (
    BadOptionError,
    BadPositionError,
    CheckpointError,
    ChompError,
    DamagedTableError,
    DoesNotFitError,
    NoPliesError,
    StoppedError,
    UncoveredError,
    UnsupportedTableError,
)
from ._position import Position
from ._resolver import Resolver
from ._results import Analysis, Bite, Estimate, Family, Move, Opening, Statistics
from ._solve import estimate, families, solve
from ._table import Table, open

__all__ = [
    "Analysis",
    "BadOptionError",
    "BadPositionError",
    "Bite",
    "CheckpointError",
    "ChompError",
    "DamagedTableError",
    "DoesNotFitError",
    "Estimate",
    "Family",
    "Move",
    "NoPliesError",
    "Opening",
    "Position",
    "Resolver",
    "Statistics",
    "StoppedError",
    "Table",
    "UncoveredError",
    "UnsupportedTableError",
    "estimate",
    "families",
    "open",
    "solve",
]
