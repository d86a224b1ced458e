import json
import pickle

import chompbase
import pytest
from support import chomp


@pytest.mark.parametrize("position", ["0", "4,2,2", "6x13", "2x5000", "40x40", "30,2,2,1^25", "9000,5000,300"])
def test_with_no_table_it_answers_as_the_command_does(position):
    resolver, expected = chompbase.Resolver(), json.loads(chomp("probe", position, "--json", "--moves"))
    found = resolver.analyse(position)
    assert resolver.outcome(position) == found.outcome == expected["outcome"]
    assert (found.plies, found.best and found.best._asdict()) == (expected["plies"], expected["best"])
    assert [(*move.bite, move.wins, move.plies) for move in resolver.moves(position)] == [
        (move["row"], move["col"], move["wins"], move["plies"]) for move in expected["moves"]
    ]


def test_tables_are_combined_and_nothing_else_answers(solve):
    tables = [chompbase.open(solve(*arguments.split())) for arguments in ["4x5 --grundy", "3x200 --no-plies", "5x8"]]
    resolver = pickle.loads(pickle.dumps(chompbase.Resolver(*tables)))
    assert (resolver.analyse("3x4").plies, resolver.analyse("3x4").grundy) == (8, 9)
    assert resolver.grundy("3x4") == chompbase.Resolver().grundy("3x4") == 9
    assert resolver.best_play("5x8") == tables[2].best_play("5x8")
    assert resolver.analyse("3x200") == tables[1].analyse("3x200")
    with pytest.raises(chompbase.UncoveredError):
        resolver.outcome("2x300")
    with pytest.raises(chompbase.BadOptionError):
        chompbase.Resolver("5x8.chomp")
    resolver = chompbase.Resolver(*tables)
    tables[0].close()
    with pytest.raises(ValueError, match="closed"):
        resolver.outcome("3x4")
