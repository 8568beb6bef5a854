"""Start and call the real server. This script runs in a network namespace, in Paddle Serving's environment.

It reads texts as JSON from standard input and prints its results as JSON.
"""

import io
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, chain
from pathlib import Path

import client
import grpc
import numpy as np
import psutil
from paddle_serving_server.pipeline.proto import pipeline_service_pb2, pipeline_service_pb2_grpc

SERVING_DIRECTORY = Path(client.__file__).parent


class MkdirOnUnpickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.mkdir, (self.path,)


def start_server(*options):
    server = subprocess.Popen([SERVING_DIRECTORY / "start.sh", *options], stdout=sys.stderr)
    with grpc.insecure_channel("127.0.0.1:9090") as channel:
        grpc.channel_ready_future(channel).result(90)
    return server


def list_listeners():
    return sorted(
        {
            (connection.laddr.ip.removeprefix("::ffff:"), connection.laddr.port)
            for connection in psutil.net_connections()
            if connection.status == "LISTEN"
        }
    )


def send_invalid_requests(channel, marker_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([MkdirOnUnpickle(marker_path)]), allow_pickle=True)
    tensor = pipeline_service_pb2.Tensor(name="x", elem_type=13, byte_data=pickled.getvalue())
    requests = [
        {"key": ["a"], "value": ["好"], "tensors": [tensor]},
        {},
        {"key": ["a"], "value": ["好", "坏"]},
    ]
    stub = pipeline_service_pb2_grpc.PipelineServiceStub(channel)
    responses = [stub.inference(pipeline_service_pb2.Request(**request)) for request in requests]
    return [(response.err_no, response.err_msg) for response in responses]


def main():
    model_directory, marker_path = sys.argv[1:]
    texts, results = json.load(sys.stdin), {}
    server = start_server("-m", model_directory)
    try:
        results["default listeners"] = list_listeners()
        with grpc.insecure_channel("127.0.0.1:9090") as channel, ThreadPoolExecutor(16) as pool:
            results["rejections"] = send_invalid_requests(channel, Path(marker_path))
            results["grpc"] = client.predict_over_grpc(channel, texts)
            batches = map(list, batched(texts, 3))
            results["concurrent"] = list(
                chain.from_iterable(pool.map(partial(client.predict_over_grpc, channel), batches))
            )
        results["example"] = subprocess.check_output(
            [sys.executable, client.__file__, "芒果发霉了"], text=True
        )
        second_server = subprocess.run(
            [SERVING_DIRECTORY / "start.sh", "-m", model_directory], capture_output=True, text=True
        )
        results["second server"] = second_server.returncode, second_server.stderr
    finally:
        server.terminate()
    results["exit status"] = server.wait(60)

    server = start_server("--public-http-port", "18080")
    try:
        for _ in range(100):  # the gateway reconnects to gRPC after a backoff
            try:
                results["http"] = client.predict_over_http("127.0.0.1:18080", texts)
                break
            except OSError:
                time.sleep(0.2)
        results["public listeners"] = list_listeners()
    finally:
        server.terminate()
    server.wait(60)
    results["remaining listeners"] = list_listeners()
    print(json.dumps(results))


if __name__ == "__main__":
    main()
