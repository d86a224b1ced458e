import re

import chompbase
import pytest
import witness
from support import SPEC, SPEC_SHAPE, flip, shapes
from witness._shape_keys import ShapeKeys, fits


def test_the_vectors_of_the_specification(reader, tmp_path):
    vectors = re.findall(r"^\| `([\d,]+)` \| key (\d+) \| (\d+) \|", SPEC, re.MULTILINE)
    keys, expected = ShapeKeys((3, 2, 2, 1)), {}
    for rows, key, plies in vectors:
        position = tuple(map(int, rows.split(",")))
        assert (keys.key(position), keys.position(int(key))) == (int(key), position)
        expected[position] = int(plies)
    (tmp_path / "t").write_bytes(SPEC_SHAPE)
    with reader.open(tmp_path / "t") as table:
        assert len(expected) == 6 and dict(table.p_positions()) == expected


@pytest.mark.parametrize("shape", [(7, 5, 2, 2, 1), (3, 3, 2, 2, 2, 1, 1)])
@pytest.mark.parametrize("options", [{}, {"plies": False}, {"grundy": True}])
def test_both_readers_answer_as_a_box_does_and_only_inside_the_shape(reader, tmp_path, shape, options):
    text = ",".join(map(str, shape))
    box = chompbase.solve("7x7", tmp_path / "box", **options)
    solved = chompbase.solve(text, tmp_path / "shape", **options)
    assert (solved.arena, solved.statistics().shape) == (text, list(shape))
    with reader.open(tmp_path / "shape") as table:
        assert dict(table.p_positions()) == {p: plies for p, plies in box.p_positions() if fits(p, shape)}
        for position in filter(None, shapes(7, 7)):
            if fits(position, shape) or fits(flip(position), shape):
                assert table.analyse(position).plies == box.analyse(position).plies
                assert table.outcome(position) == box.outcome(position)
                assert not box.has_grundy or table.grundy(position) == box.grundy(position)
            else:
                with pytest.raises((chompbase.UncoveredError, witness.UncoveredError)):
                    table.outcome(position)
