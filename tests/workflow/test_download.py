import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from dualsl.errors import UserError
from dualsl.workflow.download import download, progress

FILE = Path("downloads/set/file.gz")
BODY = b"the real file" * 100
SHA256 = hashlib.sha256(BODY).hexdigest()
GOOD = (200, BODY, len(BODY))
FAULTS = {
    "empty": (200, b"", 0),
    "cut short": (200, BODY[:50], len(BODY)),
    "error page": (200, b"<html>Sorry</html>", 18),
    "503": (503, b"", 0),
}


@pytest.fixture
def server(monkeypatch, in_tmp_path):
    """Gives the answers in its `answers` list, in turn, and notes each range that is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.ranges.append(self.headers["Range"])
            status, body, length = self.server.answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr("dualsl.workflow.download.CHUNK_BYTES", 100)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.ranges = f"http://127.0.0.1:{server.server_port}/file.gz", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def rest(start, end=None):
    return 206, BODY[start:end], len(BODY) - start


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(server, fault):
    server.answers = [FAULTS[fault], GOOD]
    download([(server.url, SHA256)], FILE)
    assert files() == {FILE: BODY}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_names_the_url_and_the_remedy_and_keeps_nothing(server, fault):
    server.answers = [FAULTS[fault]] * 3
    with pytest.raises(UserError, match=f"{server.url}.*DIR/set/file.gz.*data=DIR"):
        download([(server.url, SHA256)], FILE)
    assert not server.answers and not any(files().values())


def test_it_carries_on_after_any_number_of_stalls_and_in_a_later_run(server):
    server.answers = [(200, BODY[:100], len(BODY))]
    server.answers += [rest(start, start + 100) for start in range(100, 600, 100)]
    server.answers += [FAULTS["503"]] * 3
    with pytest.raises(UserError, match=r"answered 503.*carries on where this stopped"):
        download([(server.url, SHA256)], FILE)
    assert not FILE.exists()
    server.answers = [rest(600)]
    download([(server.url, SHA256)], FILE)
    assert server.ranges == [None, *(f"bytes={n}00-" for n in "123456666")]
    assert files() == {FILE: BODY}


def test_a_server_that_cannot_skip_ahead_starts_again(server):
    server.answers = [(200, BODY[:300], len(BODY)), GOOD]
    download([(server.url, SHA256)], FILE)
    assert server.ranges == [None, "bytes=300-"] and files() == {FILE: BODY}


def test_the_next_copy_is_tried_and_has_its_own_checksum(server):
    server.answers = [(200, b"z" * 200, 999), *[(404, b"", 0)] * 3, GOOD]
    download([(f"{server.url}.zip", "0" * 64), (server.url, SHA256)], FILE)
    assert server.ranges[-1] is None and files() == {FILE: BODY}


def test_it_shows_its_progress(server, monkeypatch, caplog):
    monkeypatch.setattr("dualsl.workflow.download.SECONDS_BETWEEN_LINES", 0)
    server.answers = [GOOD]
    with caplog.at_level("INFO", "dualsl"):
        download([(server.url, SHA256)], FILE)
    assert caplog.text.count(" left") == 13
    assert progress(100e6, 50e6, 800e6, seconds=10) == "150 of 900 MB, 0:02:30 left"
