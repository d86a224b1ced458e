"""Process pools, forked children and pickles."""

import base64
import copy
import multiprocessing
import pickle
import threading
import traceback
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import chompbase
import pytest

SECRET = "s3cret"
# A child that hangs fails its test after this many seconds.
PATIENCE = 120


@pytest.fixture
def host(solve, monkeypatch):
    """A host that keeps connections open, and wants a password and a token except under /public."""
    data, password = solve("15x15").read_bytes(), base64.b64encode(f"ann:{SECRET}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.server.client_ports.append(self.client_address[1])
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            has_secrets = self.headers["Authorization"] == f"Basic {password}" and self.path.endswith(f"={SECRET}")
            part = data[first : last + 1] if has_secrets or self.path.startswith("/public") else b""
            self.send_response(206 if part else 401)
            self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(data)}")
            self.send_header("Content-Length", str(len(part)))
            self.end_headers()
            self.wfile.write(part)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.client_ports = []
        host.private_url = f"http://ann:{SECRET}@127.0.0.1:{host.server_port}/t.chomp?token={SECRET}"
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()


def in_forked_children(*tasks):
    """Runs each task in a child of its own, all at once. Nothing is pickled, so they use the parent's objects."""
    children = [multiprocessing.get_context("fork").Process(target=task) for task in tasks]
    for child in children:
        child.start()
    for child in children:
        child.join(PATIENCE)
        child.kill()
    assert [child.exitcode for child in children] == [0] * len(tasks)


def test_a_forked_child_solves_and_estimates_after_its_parent(tmp_path):
    def work(name):
        # Under a small budget, the estimate simulates the cache on several threads.
        estimate = chompbase.estimate("18x18", tmp_path / "none", memory="200M")
        table = chompbase.solve("9x10", tmp_path / name, threads=2)
        strip = chompbase.solve("3x3000", tmp_path / f"{name}-strip", plies=False, threads=2)
        table.verify(prove=True)
        return estimate.positions, table.digest, strip.digest, table.statistics().p_positions

    def work_again():
        assert work("child") == expected

    expected = work("parent")
    in_forked_children(work_again)


def test_forked_children_read_by_url_on_connections_of_their_own(solve, host):
    local, table = chompbase.open(solve("15x15")), chompbase.open(host.private_url)
    assert table.outcome("9x15") == "N"
    parents_ports = set(host.client_ports)
    host.client_ports.clear()

    def asking(position):
        def ask():
            assert table.analyse(position) == local.analyse(position)

        return ask

    in_forked_children(*map(asking, ["15x15", "14x15", "13x14", "15,14,11,9,9,6,4,4,2,1"]))
    assert host.client_ports and parents_ports.isdisjoint(host.client_ports)
    asking("12x15")()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_every_pool_is_sent_a_table_with_its_secrets(host, method):
    table, context = chompbase.open(host.private_url), multiprocessing.get_context(method)
    positions = ["14x15", [2, 1]]
    expected = list(map(table.analyse, positions))
    with ProcessPoolExecutor(2, context) as pool:
        assert list(pool.map(table.analyse, positions, timeout=PATIENCE)) == expected
        assert pool.submit(chompbase.open, host.private_url).result(PATIENCE).outcome([2, 1]) == "P"
    with context.Pool(2) as pool:
        assert pool.map_async(table.analyse, positions).get(PATIENCE) == expected


def test_a_saved_pickle_holds_no_secret(host):
    table = chompbase.open(host.private_url)
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert SECRET.encode() not in pickle.dumps([table, table.outcome, repr(table)], protocol)
    with pytest.raises(OSError, match="401.*a pickle leaves out"):
        pickle.loads(pickle.dumps(table))
    assert copy.copy(table).digest == copy.deepcopy([table])[0].digest == table.digest
    public = chompbase.open(host.private_url.replace("/t.chomp", "/public"))
    assert pickle.loads(pickle.dumps(public)).digest == table.digest


def test_no_exception_holds_a_secret(host):
    url = host.private_url
    bad_urls = [url.replace("ann", "bob"), url.replace("http", "git+http"), url.replace("@", "/#@"), Path(url)]
    bad_urls += [url.replace("t.chomp", "<\n>"), url.replace("127.0.0.1", "[")]
    calls = [(chompbase.open, bad) for bad in bad_urls] + [(chompbase.open(url).outcome, "16x16")]
    for call, argument in calls:
        with pytest.raises((OSError, chompbase.ChompError)) as raised:
            call(argument)
        shown = "".join(traceback.format_exception(raised.type, raised.value, raised.tb))
        assert SECRET not in shown + repr(raised.value) and SECRET.encode() not in pickle.dumps(raised.value)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it reads Linux's list of mappings")
def test_a_file_is_mapped_only_on_request(tmp_path):
    def is_mapped():
        return str(tmp_path / "t") in Path("/proc/self/maps").read_text()

    with chompbase.solve("7x9", tmp_path / "t"), chompbase.open(tmp_path / "t"):
        assert not is_mapped()
    with chompbase.open(tmp_path / "t", mmap=True) as table:
        assert table.outcome("4,2,2") == "P" and is_mapped()
