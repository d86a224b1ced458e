import re
import struct

import pytest
import witness
from support import SPEC, SPEC_STRIP, SPEC_TABLE, block, flip, forge, resealed, shapes
from witness._keys import Keys
from witness._line_block import decode_line_block
from witness._parts import Block
from witness._strip_keys import StripKeys

VECTORS = [
    (tuple(map(int, rows.split(","))), int(key), int(plies))
    for rows, key, plies in re.findall(r"^\| `([\d,]+)` \| (\d+) \| (\d+) \|", SPEC, re.MULTILINE)
]
DIGESTS = re.findall(r"sha256-sum-xxh128:[0-9a-f]{64}", SPEC)
HALVES = (0, block(3, (1, 1), b"", distances=b"\x77\x07")), (6, block(3, (5, 1), b"\1", distances=b"\x77\x07"))


def test_keys():
    keys = Keys(3, 4)
    assert (len(VECTORS), keys.end) == (6, 23)
    for position, key, _ in VECTORS:
        assert (keys.key(position), keys.position(key)) == (key, position)


@pytest.mark.parametrize("arena", [(1, 1), (1, 5), (2, 2), (4, 7), (6, 6)])
def test_every_number_below_the_end_is_the_key_of_one_position(arena):
    keys = Keys(*arena)
    keyed = [(keys.key(p), p) for p in shapes(*arena) if keys.key(p) is not None and len(p) <= p[0]]
    assert sorted(keyed) == [(key, keys.position(key)) for key in range(keys.end)]


def test_keys_and_gaps_of_64_bits():
    keys = Keys(33, 34)
    assert keys.key((34,) * 33) == keys.end - 1 > 2**62
    assert keys.position(keys.end - 1) == (34,) * 33
    data = block(3, (4, 127), (1 | (2**61 + 5) << 1).to_bytes(8, "little"), distances=b"\0\0")
    assert list(Block(data, 0, 2**64, True).keys) == [0, 5, 5 + 3 * 2**62 + 2**61 + 5]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(SPEC_TABLE, id="as printed"),
        pytest.param(resealed(SPEC_TABLE, 16, "<I", 1), id="an optional flag"),
        pytest.param(forge((0, block())), id="no padding"),
        pytest.param(forge(*HALVES, levels=16), id="the deepest index"),
        pytest.param(forge((0, block(base=1, distances=b"\xff" * 3 + struct.pack("<i", -1) * 6))), id="escapes"),
    ],
)
def test_the_table_of_3x4(reader, tmp_path, data):
    (tmp_path / "t").write_bytes(data)
    expected = {position: plies for position, _, plies in VECTORS} | {flip((3, 2)): 5}
    with reader.open(tmp_path / "t") as table:
        assert dict(table.p_positions()) == expected
        assert {p: table.analyse(p).plies for p in shapes(3, 4) if table.outcome(p) == "P"} == expected
        assert table.digest == DIGESTS[0]


def test_digests(solve):
    with witness.open(solve("3x4")) as plies, witness.open(solve("4x3", "--no-plies")) as outcomes:
        assert [plies.digest, outcomes.digest] == DIGESTS[:2]


def test_the_strip_of_3x4(reader, tmp_path):
    vectors = re.findall(r"^\| `([\d,]+)` \| line (\d+) \| (\d+) \|", SPEC, re.MULTILINE)
    keys = StripKeys(3, 4)
    for rows, line, key in vectors:
        position = tuple(map(int, rows.split(",")))
        assert (keys.rank(position[1:]), keys.key(position), keys.position(int(key))) == (int(line), int(key), position)
    (tmp_path / "t").write_bytes(SPEC_STRIP)
    with reader.open(tmp_path / "t") as table:
        assert {p for p, _ in table.p_positions()} == {position for position, _, _ in VECTORS} | {flip((3, 2))}
        assert (len(vectors), table.digest) == (6, DIGESTS[1])


def test_no_change_to_a_block_of_lines_escapes_as_another_error():
    keys, data = StripKeys(3, 4), SPEC_STRIP[324:]
    assert len(decode_line_block(data, keys, 0, keys.end)) == 6
    refused = 0
    for at in range(len(data)):
        for changed in [data[:at], *(data[:at] + bytes([value]) + data[at + 1 :] for value in (0, 3, 127, 255))]:
            try:
                decode_line_block(changed, keys, 0, keys.end)
            except witness.DamagedTableError:
                refused += 1
    assert refused > 3 * len(data)
