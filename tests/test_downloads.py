"""Downloads of data files and encoders from scripted servers on loopback."""

import hashlib
import json
import socket
import struct
import time
from http.server import BaseHTTPRequestHandler

import pytest

from paddle_ner import UserError
from paddle_ner.data.public_files import PublicFile
from paddle_ner.errors import UnreachableError
from paddle_ner.model import hubs
from paddle_ner.model.hubs import find_encoder
from paddle_ner.storage import downloads
from paddle_ner.storage.downloads import NotFoundError, download_file

CONTENT = "芒0\tB-FRU\n".encode() * 10
SHA256 = hashlib.sha256(CONTENT).hexdigest()
DATA_PATH = "/set.txt"
PUBLISHER_WEIGHTS_PATH = "/baidu/resolve/main/model_state.pdparams"
HUB_WEIGHTS_PATH = "/owner/tiny/resolve/main/model_state.pdparams"
ATTEMPT_COUNT = downloads.RETRY_COUNT + 1


class ScriptedHandler(BaseHTTPRequestHandler):
    """Run the next action of `server.scripts[method, path]`, repeating the last, or else serve the file.

    An action is an HTTP status code, or one of the names in `send_scripted_response`.
    """

    def do_HEAD(self):
        self.send_scripted_response()

    def do_GET(self):
        self.send_scripted_response()

    def log_message(self, *_):
        pass

    def send_scripted_response(self):
        self.server.requests.append(self.path)
        default_action = 200 if self.path in self.server.files else self.server.otherwise
        script = self.server.scripts.get((self.command, self.path), [default_action])
        body = self.server.files.get(self.path, b"")
        prefix = body[: len(body) // 2]
        match script.pop(0) if len(script) > 1 else script[0]:
            case "reset":
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.connection.close()
            case "no_response":
                self.rfile.read()  # blocks until the client disconnects
            case "truncated":
                self.write_response(200, {"Content-Length": len(body)}, prefix)
            case "stalled":
                self.write_response(200, {"Content-Length": len(body)}, prefix)
                self.rfile.read()
            case "chunked":
                chunks = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
                self.write_response(200, {"Transfer-Encoding": "chunked"}, chunks)
            case "truncated_chunked":
                self.write_response(200, {"Transfer-Encoding": "chunked"}, b"%x\r\n%b" % (len(body), prefix))
            case "no_length":
                self.write_response(200, {}, body)
            case "truncated_no_length":
                self.write_response(200, {}, prefix)
            case status_code:
                self.write_response(status_code, {"Content-Length": len(body), "Retry-After": 3600}, body)

    def write_response(self, status_code, headers, body):
        self.send_response(status_code)
        hub_headers = {"ETag": hashlib.sha256(self.path.encode()).hexdigest(), "X-Repo-Commit": "0" * 40}
        for name, value in (headers | hub_headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


@pytest.fixture(autouse=True)
def sleep_durations(monkeypatch):
    """Shorten the timeouts, and record each backoff instead of sleeping."""
    durations = []
    monkeypatch.setattr(time, "sleep", durations.append)
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT", 0.5)
    return durations


@pytest.fixture
def server(server):
    server.RequestHandlerClass = ScriptedHandler
    server.scripts = {}
    server.files[DATA_PATH] = CONTENT
    return server


@pytest.fixture
def refusing_url():
    """The URL of a port that is bound but not listening."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound_socket.getsockname()[1]}"


def download_data(server, script, sha256=SHA256):
    server.scripts["GET", DATA_PATH] = list(script)
    return download_file(server.url + DATA_PATH, sha256)


def register_encoder(monkeypatch, encoder, publisher_url, mirror="owner/tiny"):
    config = json.loads((encoder / "config.json").read_text())
    base_url = f"{publisher_url}/baidu/resolve/main"
    published_encoder = hubs.PublishedEncoder(
        config, f"{base_url}/vocab.txt", f"{base_url}/model_state.pdparams", mirror
    )
    monkeypatch.setattr(hubs, "get_published_encoders", lambda: {"ernie-1.0": published_encoder})


def assert_same_encoder(files, encoder):
    assert files.config == json.loads((encoder / "config.json").read_text())
    assert files.vocabulary.read_bytes() == (encoder / "vocab.txt").read_bytes()
    assert files.weights.read_bytes() == (encoder / "model_state.pdparams").read_bytes()


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


@pytest.mark.parametrize("action", [408, 429, 500, 503, 522, "reset"])
def test_retries_transient_error(server, action):
    assert download_data(server, [action] * downloads.RETRY_COUNT + [200]).read_bytes() == CONTENT


@pytest.mark.parametrize("status_code", [408, 429, 500, 503, 522])
def test_persistent_server_error_is_failure(server, sleep_durations, status_code):
    with pytest.raises(UserError, match=rf"HTTP {status_code}\)\. Try again") as error_info:
        download_data(server, [status_code])
    assert error_info.type is UserError
    assert len(server.requests) == ATTEMPT_COUNT
    assert sleep_durations == [1, 2]


@pytest.mark.parametrize("action", ["reset", "no_response"])
def test_connection_error_after_server_error_is_failure(server, action):
    with pytest.raises(UserError, match=r"HTTP 503, then .* Try again") as error_info:
        download_data(server, [503, action])
    assert error_info.type is UserError


@pytest.mark.parametrize("sha256", [SHA256, None], ids=["checksum", "no_checksum"])
@pytest.mark.parametrize("action", ["truncated", "truncated_chunked", "truncated_no_length", "stalled"])
def test_incomplete_transfer_is_failure_and_is_not_cached(server, tmp_path, action, sha256):
    with pytest.raises(UserError, match="Try again") as error_info:
        download_data(server, [action], sha256)
    assert error_info.type is UserError
    assert list_files(tmp_path) == []
    assert download_data(server, [200], sha256).read_bytes() == CONTENT


@pytest.mark.parametrize(("action", "sha256"), [("chunked", None), ("no_length", SHA256)])
def test_accepts_verifiable_body_without_content_length(server, action, sha256):
    assert download_data(server, [action], sha256).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("action", "expected_type", "expected_request_count"),
    [
        (400, UserError, 1),
        (401, NotFoundError, 1),
        (404, NotFoundError, 1),
        (403, UnreachableError, 1),
        ("no_response", UnreachableError, 1),
        ("reset", UnreachableError, ATTEMPT_COUNT),
    ],
)
def test_error_type_and_request_count(server, action, expected_type, expected_request_count):
    with pytest.raises(UserError) as error_info:
        download_data(server, [action])
    assert (error_info.type, len(server.requests)) == (expected_type, expected_request_count)


@pytest.mark.parametrize("error_type", [socket.gaierror, ConnectionRefusedError, TimeoutError])
def test_connect_error_is_unreachable_after_one_attempt(server, monkeypatch, error_type):
    addresses = []

    def raise_connect_error(address, *_, **__):
        addresses.append(address)
        raise error_type

    monkeypatch.setattr("urllib3.util.connection.create_connection", raise_connect_error)
    with pytest.raises(UnreachableError, match="cannot be reached"):
        download_data(server, [200])
    assert len(addresses) == 1


def test_data_file_server_error_is_failure(server):
    server.scripts["GET", DATA_PATH] = [503]
    with pytest.raises(UserError, match="Try again") as error_info:
        PublicFile(server.url + DATA_PATH, SHA256).fetch_file()
    assert error_info.type is UserError


@pytest.mark.parametrize("is_publisher_reachable", [True, False])
def test_downloads_published_encoder_from_publisher_or_mirror(
    server, encoder, monkeypatch, refusing_url, is_publisher_reachable
):
    server.publish("baidu" if is_publisher_reachable else "owner/tiny", encoder)
    register_encoder(monkeypatch, encoder, server.url if is_publisher_reachable else refusing_url)
    assert_same_encoder(find_encoder("ernie-1.0"), encoder)


@pytest.mark.parametrize("action", [503, 404, "truncated"])
def test_uses_mirror_after_publisher_failure(server, encoder, monkeypatch, action):
    server.publish("baidu", encoder)
    server.publish("owner/tiny", encoder)
    server.scripts["GET", PUBLISHER_WEIGHTS_PATH] = [action]
    register_encoder(monkeypatch, encoder, server.url)
    assert_same_encoder(find_encoder("ernie-1.0"), encoder)


@pytest.mark.parametrize(
    ("publisher_action", "mirror_status_code", "expected_type"),
    [
        (503, 403, UserError),
        ("truncated", 403, UserError),
        (503, 404, UserError),
        (503, None, UserError),
        (403, 503, UserError),
        (404, 404, UserError),
        (403, 403, UnreachableError),
        (403, 404, UnreachableError),
        (403, 401, UnreachableError),
        (404, 403, UnreachableError),
        (403, None, UnreachableError),
    ],
)
def test_published_encoder_error_type(
    server, encoder, monkeypatch, publisher_action, mirror_status_code, expected_type
):
    server.publish("baidu", encoder)
    server.scripts["GET", PUBLISHER_WEIGHTS_PATH] = [publisher_action]
    server.otherwise = mirror_status_code
    register_encoder(monkeypatch, encoder, server.url, "owner/tiny" if mirror_status_code else None)
    with pytest.raises(UserError) as error_info:
        find_encoder("ernie-1.0")
    assert error_info.type is expected_type


def test_cached_hub_encoder_needs_no_request(server, encoder):
    server.publish("owner/tiny", encoder)
    files = find_encoder("owner/tiny")
    assert_same_encoder(files, encoder)
    server.requests.clear()
    assert find_encoder("owner/tiny") == files
    assert server.requests == []


@pytest.mark.parametrize(
    ("status_code", "expected_type"),
    [(401, NotFoundError), (404, NotFoundError), (403, UnreachableError), (429, UserError), (503, UserError)],
)
def test_hub_status_code_determines_error_type(server, status_code, expected_type):
    server.otherwise = status_code
    with pytest.raises(UserError) as error_info:
        find_encoder("owner/missing")
    assert error_info.type is expected_type


def test_hub_timeout_is_unreachable_after_one_attempt(server):
    server.otherwise = "no_response"
    with pytest.raises(UnreachableError, match="Timeout"):
        find_encoder("owner/slow")
    assert len(server.requests) == 1


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_retries_transient_hub_error(server, encoder, method):
    server.publish("owner/tiny", encoder)
    server.scripts[method, HUB_WEIGHTS_PATH] = [503, 200]
    assert_same_encoder(find_encoder("owner/tiny"), encoder)


@pytest.mark.parametrize(
    ("method", "script"),
    [
        ("GET", [503]),
        ("GET", [429]),
        ("GET", ["reset"]),
        ("GET", ["truncated"]),
        ("GET", ["truncated_no_length"]),
        ("GET", ["stalled", "reset"]),
        ("HEAD", [200, 503]),
        ("HEAD", [200, "reset"]),
    ],
    ids=str,
)
def test_hub_download_error_is_failure_and_is_not_cached(server, encoder, method, script):
    server.publish("owner/tiny", encoder)
    server.scripts[method, HUB_WEIGHTS_PATH] = list(script)
    with pytest.raises(UserError, match="Try again") as error_info:
        find_encoder("owner/tiny")
    assert error_info.type is UserError
    server.scripts.clear()
    assert_same_encoder(find_encoder("owner/tiny"), encoder)


def test_xet_error_is_failure(server, encoder, monkeypatch):
    def raise_xet_error(*_):
        raise RuntimeError("CAS service error")

    server.publish("owner/tiny", encoder)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", raise_xet_error)
    with pytest.raises(UserError, match=r"CAS service error.*Try again") as error_info:
        find_encoder("owner/tiny")
    assert error_info.type is UserError


def test_offline_mode_is_unreachable_without_request(server, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UnreachableError, match="HF_HUB_OFFLINE"):
        find_encoder("owner/tiny")
    assert server.requests == []


def test_rejects_invalid_repository_id(server):
    with pytest.raises(UserError, match=r"model\.encoder: .*owner/a--b") as error_info:
        find_encoder("owner/a--b")
    assert (error_info.type, server.requests) == (UserError, [])
