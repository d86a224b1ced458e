import io
import json
from functools import partial

import chompbase
import numpy as np
import pandas as pd
import pytest
import witness
from support import chomp, shapes


@pytest.fixture
def table(solve):
    return chompbase.open(solve("5x8"))


def test_batches_agree_with_the_witness(solve, table, monkeypatch):
    monkeypatch.setattr("chompbase._arrays.LENGTHS_PER_PIECE", 1000)
    listed = shapes(5, 8) + shapes(8, 5)
    with witness.open(solve("5x8")) as other:
        expected = [other.analyse(position) for position in listed]
    padded = np.array([position + (0,) * (9 - len(position)) for position in listed])
    texts = [",".join(map(str, position or [0])) for position in listed]
    forms = [padded, padded.astype(">u2"), np.asfortranarray(padded, np.int8), pd.DataFrame(padded), listed, texts]
    for given in [*forms, pd.Series(texts), np.array(texts)]:
        assert table.is_p(given).tolist() == [found.outcome == "P" for found in expected]
        assert table.plies(given).tolist() == [found.plies for found in expected]
        assert table.winning_bite_counts(given).tolist() == [len(found.winning_bites) for found in expected]
    assert table.is_p(padded).dtype == bool
    assert [len(table.is_p(empty)) for empty in ([], padded[:0], padded[:3, :0])] == [0, 0, 3]


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        (np.array([[2, 1], [1, 2]]), "position 1: row lengths never increase"),
        (np.array([[2, -1]]), "position 0: the length of row 1"),
        (np.array([[2**32 + 2, 1]]), "position 0: the length of row 0"),
        (np.array([[2.0, 1.0]]), "float64"),
        (np.array([2, 1]), r"shape \(2,\)"),
        ([2, 1], "position 0"),
        ("4x4", "take just one"),
    ],
)
def test_a_bad_batch(table, positions, message):
    with pytest.raises(chompbase.BadPositionError, match=message):
        table.is_p(positions)


def test_a_batch_that_the_table_cannot_answer(solve, table):
    with pytest.raises(chompbase.UncoveredError, match=r'solve\("1x9"\)'):
        table.is_p(np.array([[1], [9]]))
    with pytest.raises(chompbase.NoPliesError):
        chompbase.open(solve("6x7", "--no-plies")).plies([])


def test_every_array_of_numbers_is_int64_so_sums_do_not_wrap(solve):
    table = chompbase.open(solve("3x200"))
    positions, plies = table.p_arrays()
    cells = positions[:, 0] + positions[:, 1] + positions[:, 2]
    assert sorted(cells.tolist()) == sorted(sum(position) for position, _ in table.p_positions())
    answers = [table.plies(["3x200"]), table.winning_bite_counts([]), *next(table.p_batches(10))]
    answers.append(chompbase.open(solve("4x5", "--grundy")).grundy_values(["3x4"]))
    assert {array.dtype for array in [positions, plies, *answers]} == {np.dtype(np.int64)}


def test_a_narrower_type_is_given_only_if_it_holds_the_values(solve):
    table = chompbase.open(solve("3x200"))
    assert table.plies(["2x127"], dtype="u1").tolist() == [254]
    assert table.winning_bite_counts(["3x200"], dtype=np.int8).dtype == np.int8
    assert chompbase.open(solve("3x200", "--no-plies")).p_arrays(dtype="u1")[0].max() == 200
    asks = [table.p_arrays, lambda dtype: next(table.p_batches(dtype=dtype)), partial(table.plies, ["2x128"])]
    for ask in asks:
        with pytest.raises(chompbase.BadOptionError, match='uint8 cannot hold; pass dtype="uint16"'):
            ask(dtype=np.uint8)
        for dtype in (bool, np.float16):
            with pytest.raises(chompbase.BadOptionError, match="integer type"):
                ask(dtype=dtype)


@pytest.mark.parametrize(
    ("arguments", "dtype"), [("13x13", "i8"), ("7x4", "u1"), ("2x300", "i2"), ("2x70000 --no-plies", "u4")]
)
def test_p_arrays_whole_and_in_batches(solve, arguments, dtype):
    path = solve(*arguments.split())
    table = chompbase.open(path)
    positions, plies = table.p_arrays(dtype=dtype)
    assert (positions.shape, positions.dtype) == ((table.p_count, table.rows), dtype)
    assert plies is None if "--no-plies" in arguments else plies.dtype == dtype
    listed = zip(positions.tolist(), [None] * len(positions) if plies is None else plies.tolist())
    with witness.open(path) as other:
        assert {tuple(filter(None, rows)): length for rows, length in listed} == dict(other.p_positions())
    batches = list(table.p_batches(5000, dtype=dtype))
    assert all(some.dtype == dtype for some, _ in batches)
    assert {len(some) for some, _ in batches[:-1]} <= {5000}
    assert np.array_equal(np.concatenate([some for some, _ in batches]), positions)


def test_openings_statistics_and_families_are_the_commands(solve, table):
    def printed(*args):
        return [json.loads(line) for line in chomp(*args, "--json").splitlines()]

    assert [
        (bar.rows, bar.cols, bar.plies, [bite._asdict() for bite in bar.winning_bites]) for bar in table.openings()
    ] == [tuple(line.values()) for line in printed("openings", solve("5x8"))]
    counts, [expected] = table.statistics("4x6"), printed("stats", "4x6")
    for name in ["positions", "by_winning_moves", "p_by_cells", "by_plies", "plies_by_cells"]:
        assert json.loads(json.dumps(getattr(counts, name))) == expected[name]
    assert counts.by_winning_moves[0] == counts.p_positions
    assert counts.longest[0] == (tuple(expected["longest"][0]["position"]), expected["longest"][0]["plies"])
    assert chompbase.open(solve("6x7", "--no-plies")).statistics().longest is None
    families = list(chompbase.families(120))
    assert (families[120].period, families[120].differences, families[1].last) == (2, (72, 70), (2, 2, 1))
    assert [list(family.lower) for family in chompbase.families(3, rows=4)] == [
        line["lower"] for line in printed("families", "--rows", "4", "--up-to", "3")
    ]
    assert table.best_play("3x4") == [
        (bite["row"], bite["col"]) for bite in printed("probe", "3x4", "--line")[0]["line"]
    ]


@pytest.mark.parametrize(
    "arguments",
    ["11x11", "5x8 --fields best,position --one-based", "9x3 --only p --no-best", "3x4 --winning-moves 3"],
)
def test_parquet_has_what_the_csv_has(tmp_path, arguments):
    chomp("export", *arguments.split(), "--quiet", "-o", tmp_path / "t.parquet")
    found, expected = (
        pd.read_parquet(tmp_path / "t.parquet"),
        pd.read_csv(io.StringIO(chomp("export", *arguments.split()))),
    )
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
