import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import witness


def test_it_reads_only_what_it_needs_and_forgets_old_blocks(solve, monkeypatch):
    path = solve("13x13")
    reads = []
    pread = os.pread
    monkeypatch.setattr(os, "pread", lambda *args: reads.append(args) or pread(*args))
    monkeypatch.setattr("witness._file._CACHED_BLOCKS", 1)
    with witness.open(path) as table:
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
    monkeypatch.setattr("witness._file._CACHED_BLOCKS", 1)
    with witness.open(solve("13x13")) as table, ThreadPoolExecutor(4) as pool:
        losses = [position for position, _ in table.p_positions()][::500]
        assert set(pool.map(table.outcome, losses)) == {"P"}
