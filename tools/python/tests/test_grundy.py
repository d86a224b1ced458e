import functools
import itertools

import chompbase
import pytest
import witness
from support import SPEC_GRUNDY, flip, shapes
from witness._grundy import GrundyKeys


def bitten(position, row, col):
    return tuple(filter(None, (*position[:row], *(min(length, col) for length in position[row:]))))


@functools.cache
def mex(position):
    bites = [(row, col) for row, length in enumerate(position) for col in range(length)]
    left = {mex(bitten(position, *bite)) for bite in bites[1:]}
    return next(value for value in itertools.count() if value not in left)


@pytest.mark.parametrize("arena", [(1, 1), (1, 5), (2, 2), (4, 7), (7, 7)])
def test_the_specified_keys_count_the_stored_positions(arena):
    keys, stored = GrundyKeys(*arena), sorted(p for p in shapes(*arena) if p and p >= flip(p))
    assert [keys.key(p) for p in stored] == list(range(keys.end))
    assert [keys.position(key) for key in range(keys.end)] == stored


def test_the_table_of_the_specification(reader, tmp_path):
    (tmp_path / "t").write_bytes(SPEC_GRUNDY)
    with reader.open(tmp_path / "t") as table:
        assert all(table.grundy(p) == mex(p) for p in shapes(3, 4) if p)


def test_both_readers_give_the_values_of_the_definition(reader, solve):
    with reader.open(solve("7x6", "--grundy")) as table:
        positions = [p for p in shapes(7, 6) if p]
        assert [table.grundy(p) for p in positions] == list(map(mex, positions))
        assert {p for p, _ in table.p_positions()} == {p for p in positions if mex(p) == 0}


def test_the_readers_agree_across_blocks_and_past_one_byte(solve):
    path = solve("3x150", "--grundy")
    positions = shapes(3, 150)[:-1:997]
    with chompbase.open(path) as table, witness.open(path) as other:
        assert table.grundy_values(positions).tolist() == list(map(other.grundy, positions))
        assert table.grundy("3x150") == 321


def test_every_result_has_its_values(tmp_path):
    table = chompbase.solve("3x4", tmp_path / "t", grundy=True)
    assert (table.has_grundy, table.has_plies) == (True, False)
    assert (table.analyse("3x4").grundy, table.openings()[-1].grundy) == (9, 9)
    assert [move.grundy for move in table.moves([3, 2])] == [None, 1, 2, 2, 3]
    assert table.statistics().grundy_by_cells[3] == {0: 1, 2: 2}
    table.verify(prove=True)
    assert chompbase.solve("3x4", tmp_path / "t", plies=False, skip_solved=True).has_grundy


def test_a_table_without_values_says_how_to_get_them(solve):
    with pytest.raises(chompbase.UncoveredError, match=r'solve\("3,2", grundy=True\)'):
        chompbase.open(solve("3x4")).grundy([3, 2])
    with pytest.raises(chompbase.BadOptionError, match="no Grundy values"):
        chompbase.solve("3x4", solve("3x4"), grundy=True, skip_solved=True)
