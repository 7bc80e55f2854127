"""`OBSMindDataset`, against a mock of the service on loopback."""

import base64
import gc
import hmac
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest

from ascus.dataset import OBSMindDataset
from tests.mindrecord.helpers import column

URLS = [f"obs://bucket/a folder/ten{i}" for i in range(4)]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        digest = hmac.digest(b"secret", f"GET\n\n\n{self.headers['Date']}\n{self.path}".encode(), "sha1")
        file = server.folder / unquote(self.path).removeprefix("/bucket/a folder/")
        server.asked.append(file.name)
        if self.headers["Authorization"] != f"AWS access:{base64.b64encode(digest).decode()}":
            status, body = 403, b"<Error><Code>SignatureDoesNotMatch</Code></Error>"
        elif file.parent != server.folder or not file.exists():
            status, body = 404, b"<Error><Code>NoSuchKey</Code></Error>"
        else:
            status, body = 200, file.read_bytes()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        server.cuts -= 1
        self.wfile.write(body[:10] if server.cuts >= 0 else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(ten, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.folder, mock.asked, mock.cuts = tmp_path, [], 0
        thread = threading.Thread(target=mock.serve_forever, args=[0.01])
        thread.start()
        yield mock
        mock.shutdown()
        thread.join()


def remote(server, urls=URLS, secret="secret", **options):
    address = f"http://127.0.0.1:{server.server_port}"
    return OBSMindDataset(
        urls, address, "access", secret, "obs://bucket/sync", **{"shuffle": False, **options}
    )


def test_files_are_downloaded_once_and_go_with_their_last_user(server, tmp_path):
    dataset = remote(server, columns_list=["n"])
    assert (len(dataset), column(dataset)) == (10, list(range(10)))
    assert len(server.asked) == 8
    rows = dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)
    del dataset
    gc.collect()
    assert len(list((tmp_path / "scratch").iterdir())) == 1
    assert [n.item() for (n,) in rows] == list(range(10))
    del rows
    gc.collect()
    assert list((tmp_path / "scratch").iterdir()) == []


def test_shards(server):
    assert column(remote(server, num_shards=2, shard_id=1, shard_equal_rows=False)) == [3, 4, 5, 8, 9]
    assert server.asked == ["ten1", "ten1.db", "ten3", "ten3.db"]
    halves = [column(remote(server, shuffle=True, num_shards=2, shard_id=i)) for i in (0, 1)]
    assert (len(halves[0]), sorted(halves[0] + halves[1])) == (5, list(range(10)))


def test_a_broken_transfer_is_tried_again(server):
    server.cuts = 2
    assert column(remote(server, URLS[:1])) == [0, 1, 2]
    server.cuts = 3
    with pytest.raises(RuntimeError, match=r"ten0.*IncompleteRead"):
        len(remote(server))


def test_refusals_name_the_file_and_the_cause(server):
    with pytest.raises(RuntimeError, match=r"ten0.*403 SignatureDoesNotMatch"):
        len(remote(server, secret="wrong"))
    with pytest.raises(RuntimeError, match=r"absent.*404 NoSuchKey"):
        len(remote(server, ["s3://bucket/absent"]))
    with pytest.raises(ValueError, match="obs://bucket/folder/file"):
        remote(server, ["ten0"])
