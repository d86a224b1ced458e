import json
import random
from itertools import islice

import pytest
from support import ROOT, chomp, flip, probe, shapes


def compare(reader, table, path, positions):
    """Check every kind of answer, and return the Rust reader's."""
    answers = probe(path, positions, "--moves")
    for position, rust in zip(positions, answers):
        moves = [reader.Move((m["row"], m["col"]), m["wins"], m["plies"]) for m in rust["moves"]]
        wins = tuple(move.bite for move in moves if move.wins)
        best = rust["best"] and (rust["best"]["row"], rust["best"]["col"])
        assert len(wins) == rust["winning_moves"]
        assert table.outcome(position) == rust["outcome"], position
        assert table.analyse(position) == reader.Analysis(position, rust["outcome"], rust["plies"], wins, best)
        assert table.moves(position) == moves, position
    return answers


def compare_whole(reader, path):
    info = json.loads(chomp("info", "--json", path))
    with reader.open(path) as table:
        assert (table.rows, table.cols, table.has_plies) == (info["rows"], info["cols"], info["kind"] == "plies")
        assert (table.p_count, table.digest) == (info["p_positions"], info["digest"])
        inside = shapes(table.rows, table.cols)
        answers = compare(reader, table, path, inside)
        losses = [(tuple(answer["position"]), answer["plies"]) for answer in answers if answer["outcome"] == "P"]
        assert sorted(table.p_positions()) == sorted(losses)
        compare(reader, table, path, sorted(set(map(flip, inside)) - set(inside)))


@pytest.mark.parametrize(
    "arguments", ["5x8", "7x4", "6x6", "6x7 --no-plies", "7x4 --no-plies", "1x1", "1x6", "6x1", "2x2", "2x12"]
)
def test_every_position(reader, solve, arguments):
    compare_whole(reader, solve(*arguments.split()))


@pytest.mark.parametrize("name", ["format-1-5x7.chomp", "format-1-5x7-outcomes.chomp", "format-2-5x7.chomp"])
def test_every_position_of_a_fixture(reader, name):
    compare_whole(reader, ROOT / "tests/fixtures" / name)


# 13x13 has two levels of pages, and the distances of 3x200 do not all fit in four bits.
@pytest.mark.parametrize("arguments", ["13x13", "200x3", "11x12 --no-plies", "850x3 --no-plies"])
def test_a_sample_of_a_larger_arena(reader, solve, arguments):
    path = solve(*arguments.split())
    info = json.loads(chomp("info", "--json", path))
    assert info["blocks"] > 1
    rng = random.Random(1)
    with reader.open(path) as table:
        listed = list(table.p_positions())
        losses = dict(listed)
        assert len(listed) == len(losses) == info["p_positions"]
        assert all(len(position) <= table.rows and position[0] <= table.cols for position in losses)
        if table.has_plies:
            assert (sum(losses.values()), max(losses.values())) == (info["p_plies_sum"], info["p_plies_max"])

        # Few random positions are P, so those are drawn from the list.
        drawn = (sorted(rng.choices(range(table.cols + 1), k=table.rows), reverse=True) for _ in range(3000))
        sample = [tuple(filter(None, rows)) for rows in drawn] + rng.sample(list(losses), 3000)
        for position, rust in zip(sample, probe(path, sample, "--outcome-only")):
            assert table.outcome(position) == rust["outcome"] == ("P" if position in losses else "N"), position

        # Full answers cost the square of the cells.
        affordable = [position for position in [*sample, *islice(losses, 100)] if sum(position) <= 120]
        for rust in compare(reader, table, path, rng.sample(affordable, 40)):
            if rust["outcome"] == "P":
                assert losses[tuple(rust["position"])] == rust["plies"]


@pytest.mark.parametrize("arena", ["1x70000", "2x70000", "4x230", "6x70"])
def test_the_bites_of_bars_and_other_positions_in_a_strip(reader, solve, arena):
    path = solve(arena, "--no-plies")
    assert json.loads(chomp("info", "--json", path))["format_version"] == 2
    rng = random.Random(2)
    with reader.open(path) as table:
        drawn = [tuple(sorted(rng.choices(range(1, table.cols + 1), k=table.rows), reverse=True)) for _ in range(2)]
        positions = [(table.cols,) * table.rows, *drawn]
        for position, rust in zip(positions, probe(path, positions, "--moves")):
            assert table.analyse(position).winning_bites == tuple((m["row"], m["col"]) for m in rust["moves"] if m["wins"])
