import doctest
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import chompbase
import pytest
from support import PACKAGE


@pytest.fixture
def table(solve):
    with chompbase.open(solve("7x9")) as table:
        yield table


class Integer:
    """Like Sage's, it is not an int."""

    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


def test_any_sequence_of_integers_is_a_position(table):
    expected = table.analyse((4, 2, 2))
    assert table.analyse(map(Integer, [4, 2, 2])) == expected
    assert table.analyse([4, 2, 2] + [0] * 20) == expected


@pytest.mark.parametrize(
    "position",
    [
        [3, 5],
        [3, 0, 1],
        [2, -1],
        [2.0],
        ["2"],
        [[2]],
        [10**5000],
        "",
        "4,2",
        b"\2",
        {2, 1},
        4,
        None,
        itertools.repeat(0),
    ],
)
def test_a_bad_position(table, position):
    for ask in (table.outcome, table.analyse, table.moves):
        with pytest.raises(chompbase.BadPositionError):
            ask(position)


@pytest.mark.parametrize("position", [[10], [1] * 10, [8] * 8, [8] + [1] * 7, [65535] * 65535])
def test_an_uncovered_position(table, position):
    for ask in (table.outcome, table.analyse, table.moves):
        with pytest.raises(chompbase.UncoveredError, match="covers 7x9"):
            ask(position)


def test_a_closed_table(table):
    table.close()
    with pytest.raises(ValueError, match="closed"):
        table.outcome([])
    with pytest.raises(ValueError, match="closed"):
        next(table.p_positions())


def test_it_reads_only_what_it_needs_and_forgets_old_blocks(solve, monkeypatch):
    path = solve("13x13")
    reads = []
    pread = os.pread
    monkeypatch.setattr(os, "pread", lambda *args: reads.append(args) or pread(*args))
    monkeypatch.setattr("chompbase._file._CACHED_BLOCKS", 1)
    with chompbase.open(path) as table:
        assert len(reads) == 2  # the header and the root
        table.outcome([2, 1])
        table.outcome([3, 2])
        assert len(reads) == 4  # a page and a block
        table.outcome([13] * 12)
        reads.clear()
        table.outcome([2, 1])
        assert len(reads) == 1


@pytest.mark.parametrize("pread", [True, False])
def test_threads_share_a_table(solve, monkeypatch, pread):
    if not pread:
        monkeypatch.delattr(os, "pread")
    monkeypatch.setattr("chompbase._file._CACHED_BLOCKS", 1)
    with chompbase.open(solve("13x13")) as table, ThreadPoolExecutor(4) as pool:
        losses = [position for position, _ in table.p_positions()][::500]
        assert set(pool.map(table.outcome, losses)) == {"P"}


def test_the_readme(solve, monkeypatch):
    monkeypatch.chdir(solve("7x9").parent)
    failed, attempted = doctest.testfile(str(PACKAGE / "README.md"), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_example(solve, tmp_path):
    image = tmp_path / "plot.png"
    subprocess.run([sys.executable, PACKAGE / "examples/three_rows.py", solve("3x60"), image], check=True)
    assert image.read_bytes().startswith(b"\x89PNG")
