"""Run 32 concurrent clients, each with its own connection, that send one review per synchronous request."""

import http.client
import json
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles

from timing import read_workload

CLIENT_COUNT = 32


def create_http_client(address: str) -> Callable[[str], str]:
    connection = http.client.HTTPConnection(address)

    def send_request(text: str) -> str:
        body = json.dumps({"texts": [text]}).encode()
        connection.request("POST", "/v1/entities", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["results"][0]["text"]

    return send_request


def create_grpc_client(address: str) -> Callable[[str], str]:
    sys.path.append(str(Path(__file__).parents[2] / "deploy" / "paddle_serving"))  # not an installed package
    import client

    channel = client.grpc.insecure_channel(address)
    return lambda text: json.loads(client.predict_over_grpc(channel, [text])[0])["text"]


def main() -> None:
    texts, address, protocol = read_workload(), *sys.argv[2:]
    clients = [
        {"http": create_http_client, "grpc": create_grpc_client}[protocol](address)
        for _ in range(CLIENT_COUNT)
    ]
    thread_state = threading.local()

    def assign_client() -> None:
        thread_state.send_request = clients.pop()

    def measure_latency(text: str) -> float:
        start_time = time.perf_counter()
        if thread_state.send_request(text) != text:
            raise RuntimeError("The response's text differs from the request's.")
        return time.perf_counter() - start_time

    with ThreadPoolExecutor(CLIENT_COUNT, initializer=assign_client) as pool:
        list(pool.map(measure_latency, texts[: 2 * CLIENT_COUNT]))  # warmup
        start_time = time.perf_counter()
        percentiles = quantiles(pool.map(measure_latency, texts), n=100)
        speed = len(texts) / (time.perf_counter() - start_time)
    print(json.dumps({"speed": speed, "p50": percentiles[49], "p99": percentiles[98]}))


if __name__ == "__main__":
    main()
