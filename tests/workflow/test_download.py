import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dualsl.errors import UserError
from dualsl.workflow.download import download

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
def server(monkeypatch):
    """Gives the answers in its `answers` list, in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = self.server.answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/file.gz"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(server, tmp_path, fault):
    server.answers = [FAULTS[fault], GOOD]
    download(server.url, SHA256, tmp_path, "set/file.gz")
    assert (tmp_path / "set/file.gz").read_bytes() == BODY


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_names_the_url_and_the_remedy_and_keeps_nothing(server, tmp_path, fault):
    server.answers = [FAULTS[fault]] * 3
    with pytest.raises(UserError, match=f"{server.url}.*DIR/set/file.gz.*data=DIR"):
        download(server.url, SHA256, tmp_path, "set/file.gz")
    assert not server.answers
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
