import json
import os
import pty
import signal
import subprocess
import sys
import threading
from datetime import timedelta

import chompbase
import pytest
from support import chomp


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_writes_the_commands_table(solve, tmp_path):
    table = chompbase.solve((7, 9), threads=2, memory="200M", checkpoint_every=timedelta(0), kernel="portable")
    assert (tmp_path / "7x9.chomp").read_bytes() == solve("7x9").read_bytes()
    table.verify(prove=True)
    assert not chompbase.solve("6x7", tmp_path / "t", plies=False, memory=2**28, time_limit="1h").has_plies
    assert sorted(os.listdir()) == ["7x9.chomp", "t"]


def test_a_file_that_is_there(tmp_path):
    chompbase.solve("4x4", plies=False)
    with pytest.raises(FileExistsError, match="skip_solved=True"):
        chompbase.solve("4x4")
    with pytest.raises(chompbase.NoPliesError, match="force=True"):
        chompbase.solve("4x4", skip_solved=True)
    assert chompbase.solve("4x4", skip_solved=True, force=True).has_plies
    written = os.stat("4x4.chomp").st_ino
    assert chompbase.solve("4x4", skip_solved=True, force=True, plies=False).has_plies
    assert os.stat("4x4.chomp").st_ino == written


@pytest.mark.parametrize(
    ("arena", "options", "error", "message"),
    [
        ("4x", {}, ValueError, "ROWSxCOLS"),
        (4, {}, chompbase.BadOptionError, "a pair"),
        ("99x99", {}, chompbase.DoesNotFitError, "cannot be indexed"),
        ("3x30000", {}, chompbase.DoesNotFitError, "plies=False"),
        ("9x9", {"memory": "1M"}, chompbase.DoesNotFitError, r'at least memory="\d+M"'),
        ("9x9", {"memory": "lots"}, chompbase.BadOptionError, "such as"),
        ("9x9", {"threads": -1}, chompbase.BadOptionError, "threads"),
        ("9x9", {"time_limit": -1}, chompbase.BadOptionError, "no time"),
        ("9x9", {"kernel": "gpu"}, chompbase.BadOptionError, "portable"),
        ("9x9", {"path": "missing/t"}, FileNotFoundError, "missing"),
        ("9x9", {"time_limit": 0}, chompbase.StoppedError, "gained nothing in its time"),
    ],
)
def test_a_solve_that_fails_says_why_and_leaves_nothing(arena, options, error, message):
    with pytest.raises(error, match=message):
        chompbase.solve(arena, **options)
    assert os.listdir() == []


def test_an_estimate():
    assert chompbase.estimate("9x9").positions == 48619 and chompbase.estimate("9x9").refusal is None
    assert "memory=" in chompbase.estimate("9x9", memory=1).refusal and os.listdir() == []


@pytest.fixture
def ctrl_c():
    # A shell starts a background job with SIGINT ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_leaves_a_checkpoint_from_which_the_same_call_continues(solve, ctrl_c):
    def interrupt(done):
        if done > 0.1:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        chompbase.solve("15x16", threads=1, progress=interrupt)
    status, shares = json.loads(chomp("status", "15x16", "--json")), []
    assert status["state"] == "stopped" and status["progress"] > 0.1
    assert chompbase.solve("15x16", progress=shares.append).digest == chompbase.open(solve("15x16")).digest
    assert shares == sorted(shares) and shares[0] >= status["progress"] - 1e-9


def test_other_threads_run_during_a_long_call_and_a_signal_ends_it():
    table = chompbase.solve("3x2000", plies=False)
    handler = signal.signal(signal.SIGUSR1, lambda *_: sys.exit("ended"))
    # This needs the interpreter, and the batch would otherwise take many minutes.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGUSR1)).start()
    with pytest.raises(SystemExit, match="ended"):
        table.winning_bite_counts([(2000, 2000, 2000)] * 1_000_000)
    signal.signal(signal.SIGUSR1, handler)


def test_a_bar_is_shown_on_a_terminal_and_in_a_notebook_but_not_in_a_log():
    code = "import chompbase, sys; chompbase._progress._DELAY_SECONDS = 0; {}; chompbase.solve('9x9', force=True)"

    def run(setup="pass", **streams):
        return subprocess.run([sys.executable, "-c", code.format(setup)], check=True, **streams)

    terminal, its_end = pty.openpty()
    run(stderr=its_end)
    assert b"Solving 9x9" in os.read(terminal, 4096)
    assert b"Solving 9x9 100%" in run("sys.modules['ipykernel'] = sys", capture_output=True).stdout
    logged = run(capture_output=True)
    assert logged.stdout + logged.stderr == b""
