"""The HTTP server, over real sockets on loopback."""

import asyncio
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import aiohttp
import psutil
import pytest
import requests
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

import paddle_ner
from paddle_ner import UserError
from paddle_ner.errors import ErrorCode
from paddle_ner.risk.options import ReportOptions
from paddle_ner.serving.app import create_app
from paddle_ner.serving.limits import Limits
from paddle_ner.serving.reports import ReportRunner
from paddle_ner.serving.sockets import open_listener
from paddle_ner.text.heads import HeadsSpec
from tests.helpers import assert_same_predictions, generate_varied_texts


@contextmanager
def start_cli_server(*arguments, **environment):
    """Yield the process and its URL. It leads its own process group, like a terminal's foreground job."""
    command = [sys.executable, "-m", "paddle_ner", "serve", "--port", "0", *arguments]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment, start_new_session=True
    ) as process:
        try:
            yield process, re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.kill()


class BlockingTagger:
    """Blocks each batch until `release_event` is set, and fails on one that contains the text "invalid"."""

    spec = SimpleNamespace(types=[], heads=HeadsSpec())

    def __init__(self):
        self.release_event = threading.Event()
        self.batches = []

    def predict(self, texts):
        self.batches.append(texts)
        assert self.release_event.wait(30)
        if "invalid" in texts:
            raise RuntimeError("inference failed")
        return [[] for _ in texts]


@pytest.fixture
def blocking_server():
    tagger = BlockingTagger()
    app = create_app(tagger, Limits(max_body_bytes=1000, max_text_count=3, max_pending_count=4))
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none"))
    with open_listener("127.0.0.1", 0) as listener, ThreadPoolExecutor(8) as pool:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server_future = pool.submit(server.run, [listener])
        yield tagger, url, pool
        tagger.release_event.set()
        server.should_exit = True
        server_future.result()


def post_texts(url, texts, **options):
    return requests.post(f"{url}/v1/entities", json={"texts": texts}, timeout=60, **options)


def get_metric(url, name, **labels):
    families = text_string_to_metric_families(requests.get(f"{url}/metrics", timeout=30).text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if (sample.name, sample.labels) == (name, labels)
    )


def post_report(url, body, content_type="application/octet-stream", token="", **query):
    headers = {"Content-Type": content_type, "Authorization": f"Bearer {token}"}
    return requests.post(
        f"{url}/v1/report", body, params={"name": "a.txt"} | query, headers=headers, timeout=60
    )


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def wait_for_queue(url, depth):
    wait_until(lambda: get_metric(url, "paddle_ner_queued_requests") == depth)


def test_batches_queued_requests_isolates_failure_and_rejects_when_full(blocking_server):
    tagger, url, pool = blocking_server
    futures = []
    for texts in (["first"], ["a", "b"], ["invalid"], ["c"]):
        futures.append(pool.submit(post_texts, url, texts))
        wait_for_queue(url, len(futures))
    rejected = post_texts(url, ["over capacity"])
    assert (rejected.status_code, rejected.headers["Retry-After"]) == (503, "1")
    assert requests.get(f"{url}/health", timeout=30).json()["status"] == "ok"
    tagger.release_event.set()
    assert [future.result().status_code for future in futures] == [200, 200, 500, 200]
    assert [result["text"] for result in futures[1].result().json()["results"]] == ["a", "b"]
    assert tagger.batches[1] == ["a", "b", "invalid", "c"]
    assert post_texts(url, ["again"]).ok
    assert [
        get_metric(url, "paddle_ner_requests_total", status=status) for status in ("200", "500", "503")
    ] == [
        4,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"texts": []}', 200),
        (b'{"texts": ["lone surrogate \\ud83d"]}', 200),
        (b'{"texts": ["a", "b", "c", "d"]}', 422),
        (b'{"texts": "a"}', 422),
        (b'{"texts": [1, null, "\\ud83d"]}', 422),
        (b'{"text": "a"}', 422),
        (b'{"texts": [', 422),
        (b'{"texts": ["%b"]}' % (b"a" * 1000), 413),
        ([b'{"texts": ["', b"a" * 1000, b'"]}'], 413),
    ],
    ids=lambda value: str(value)[:30],
)
def test_validates_body_and_limits(blocking_server, body, status):
    tagger, url, _ = blocking_server
    tagger.release_event.set()
    data = iter(body) if isinstance(body, list) else body  # an iterator is sent in chunks, with no length
    response = requests.post(
        f"{url}/v1/entities", data, headers={"Content-Type": "application/json"}, timeout=30
    )
    assert response.status_code == status
    assert ("results" if status == 200 else "detail") in response.json()


def test_rejects_port_in_use():
    with (
        open_listener("127.0.0.1", 0) as listener,
        pytest.raises(UserError, match="Cannot listen on") as raised,
    ):
        open_listener(*listener.getsockname())
    assert raised.value.code == ErrorCode.ADDRESS_UNAVAILABLE


def test_cli_server_binds_loopback_requires_token_and_matches_python_api(trained):
    texts = generate_varied_texts(200)
    with start_cli_server("-m", trained, PADDLE_NER_TOKEN="s3cret") as (process, url):
        assert [connection.laddr.ip for connection in psutil.Process(process.pid).net_connections()] == [
            "127.0.0.1"
        ]
        for header in (None, "Bearer wrong", "Basic s3cret", "Bearer \xe9"):
            assert post_texts(url, texts, headers={"Authorization": header}).status_code == 401
        assert requests.get(f"{url}/metrics", timeout=30).status_code == 401
        assert requests.get(f"{url}/docs", timeout=30).ok
        assert "Entity" in requests.get(f"{url}/openapi.json", timeout=30).json()["components"]["schemas"]
        response = post_texts(url, texts, headers={"Authorization": "Bearer s3cret"})
    assert_same_predictions(response.json()["results"], texts, paddle_ner.load(trained))


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_shutdown_completes_active_entities_request(exported, signal_number):
    with start_cli_server("-m", exported("onnx")) as (process, url):
        connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
        body = json.dumps({"texts": ["很好。" * 20_000 + "芒果发霉"]})
        connection.request("POST", "/v1/entities", body, {"Content-Type": "application/json"})
        wait_for_queue(url, 1)
        os.killpg(process.pid, signal_number)
        assert json.load(connection.getresponse())["results"][0]["entities"][-1]["text"] == "发霉"
        assert process.wait(60) == 0
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((connection.host, connection.port))


def send_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


def list_report_directories(temporary_directory):
    return [path for path in temporary_directory.iterdir() if path.is_dir()]


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_shutdown_completes_active_report(tmp_path, signal_number):
    with ThreadPoolExecutor() as pool, start_cli_server(TMPDIR=str(tmp_path)) as (process, url):
        future = pool.submit(post_report, url, "吃了拉肚子".encode(), format="json")
        server = psutil.Process(process.pid)
        if signal_number == signal.SIGINT:  # while the worker's interpreter is still starting
            wait_until(lambda: any("-P" in child.cmdline() for child in server.children()))
            send_ctrl_c(process)
        else:  # to every process, as systemd does
            wait_until(lambda: list(tmp_path.glob("*/report")))
            for member in (server, *server.children()):
                member.terminate()
        assert future.result().status_code == 200
        assert "拉肚子" in future.result().json()["html"]
        assert process.wait(30) == 0
    assert list_report_directories(tmp_path) == []


def test_second_ctrl_c_aborts_requests_and_deletes_upload(tmp_path):
    with ThreadPoolExecutor() as pool, start_cli_server(TMPDIR=str(tmp_path)) as (process, url):
        futures = [pool.submit(post_report, url, b"".join(b"%d\n" % index for index in range(1_000_000)))]
        wait_until(psutil.Process(process.pid).children)
        (worker,) = psutil.Process(process.pid).children()
        futures.append(pool.submit(post_texts, url, ["a b," * 450_000]))
        wait_for_queue(url, 1)
        send_ctrl_c(process)
        assert "Press Ctrl-C to abort" in process.stderr.readline()
        send_ctrl_c(process)
        assert process.wait(10) == 130
        assert process.stderr.read() == ""
        assert [type(future.exception()) for future in futures] == [requests.ConnectionError] * 2
    assert not worker.is_running()
    assert list_report_directories(tmp_path) == []


async def process_upload(file_name, content):
    async def generate_chunks():
        yield content

    return await ReportRunner().process_upload(file_name, generate_chunks(), ReportOptions)


@pytest.fixture
def workers(monkeypatch):
    """The subprocesses that the test starts through asyncio."""
    processes, create_subprocess = [], asyncio.create_subprocess_exec

    async def record_subprocess(*arguments, **options):
        processes.append(await create_subprocess(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", record_subprocess)
    return processes


def test_report_timeout_kills_worker(monkeypatch, workers):
    monkeypatch.setattr("paddle_ner.serving.reports._TIMEOUT_SECONDS", 0.05)
    with pytest.raises(UserError, match="timed out"):
        asyncio.run(process_upload("a.txt", b"text"))
    assert [worker.returncode for worker in workers] == [-signal.SIGKILL]


def test_worker_crash_raises_runtime_error(workers):
    async def kill_worker():
        task = asyncio.create_task(process_upload("a.txt", b"text"))
        await asyncio.to_thread(wait_until, lambda: workers)
        workers[0].kill()
        await task

    with pytest.raises(RuntimeError, match="exited with status -9"):
        asyncio.run(kill_worker())


def test_worker_returns_user_error_with_code_and_values():
    with pytest.raises(UserError, match=r"^a\.csv, row 2") as raised:
        asyncio.run(process_upload("a.csv", b"date,text\n05/06/2024,text\n"))
    assert raised.value.code is ErrorCode.DATE_ORDER_REQUIRED
    assert raised.value.values == {"orders": "dmy|mdy"}


def test_worker_runs_neither_upload_nor_main_script(tmp_path):
    script = """
import asyncio, sys
from paddle_ner.risk.options import ReportOptions
from paddle_ner.serving.reports import ReportRunner

async def generate_chunks():
    yield b"raise SystemExit(3)"

sys.path.insert(0, "")
with open("runs.txt", "a") as stream:
    stream.write("run")
asyncio.run(ReportRunner().process_upload("yaml.py", generate_chunks(), ReportOptions))
"""
    (tmp_path / "main.py").write_text(script)  # without a __main__ guard
    subprocess.run([sys.executable, "main.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "runs.txt").read_text() == "run"


@pytest.mark.parametrize("export_format", ["paddle", "onnx"])
def test_10_000_concurrent_requests_match_python_api_with_bounded_memory(exported, export_format):
    texts = generate_varied_texts(10_000)

    async def send_texts(url, texts):
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=32)) as session:

            async def send_text(text):
                async with session.post(f"{url}/v1/entities", json={"texts": [text]}) as response:
                    return (await response.json())["results"][0]

            return await asyncio.gather(*map(send_text, texts))

    predictions, rss_bytes = [], []
    with start_cli_server("-m", exported(export_format)) as (process, url):
        for half in (texts[:5000], texts[5000:]):
            predictions += asyncio.run(send_texts(url, half))
            rss_bytes.append(psutil.Process(process.pid).memory_info().rss)
        assert get_metric(url, "paddle_ner_batch_texts_count") < 5000
    assert_same_predictions(predictions, texts, paddle_ner.load(exported(export_format)))
    assert rss_bytes[1] - rss_bytes[0] < 10e6
