"""Answers from several tables, or from none."""

from __future__ import annotations

from . import _native
from ._errors import BadOptionError
from ._questions import Questions
from ._table import Table


class Resolver(Questions):
    """Answers for a position as `chomp probe` does, from the best of these tables that covers it.

    With no table, it answers from a known strategy, a solve of a few seconds at most, or a family of three rows.

    >>> Resolver().outcome([5000, 4999])
    'P'
    """

    def __init__(self, *tables: Table) -> None:
        if not all(isinstance(table, Table) for table in tables):
            raise BadOptionError("give each table as an argument, as in Resolver(chompbase.open(path))")
        self._tables = tables
        self._resolver = _native.Resolver([table._open() for table in tables])

    def __repr__(self) -> str:
        return f"chompbase.Resolver({', '.join(map(repr, self._tables))})"

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._tables

    def _open(self) -> _native.Resolver:
        for table in self._tables:
            # This raises if the table has been closed.
            table._open()
        return self._resolver
