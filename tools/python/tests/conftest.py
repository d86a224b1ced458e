import functools

import chompbase
import pytest
import witness
from support import CHOMP, chomp


@pytest.fixture(scope="session")
def solve(tmp_path_factory):
    """solve("7x9", *flags) gives the path of that table."""
    if not CHOMP.is_file():
        pytest.fail(f"{CHOMP} is missing: run `cargo build`, or set CHOMP", pytrace=False)

    @functools.cache
    def solve(arena, *flags):
        path = tmp_path_factory.mktemp("table") / f"{arena}.chomp"
        chomp("solve", arena, "--quiet", "-o", path, *flags)
        return path

    return solve


@pytest.fixture(params=[chompbase, witness], ids=["package", "witness"])
def reader(request):
    """The package, and the pure reader, which has the same basic interface."""
    return request.param
