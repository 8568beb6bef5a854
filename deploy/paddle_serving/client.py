"""An example client. It prints one JSON prediction per text, as `paddle-ner predict` does."""

import argparse
import json
import sys
import urllib.request

import grpc
from compat import initialize_serving

# Serving sets a signal handler on import, so a deferred import would fail outside the main thread.
initialize_serving()
from paddle_serving_server.pipeline.proto import pipeline_service_pb2, pipeline_service_pb2_grpc  # noqa: E402


def predict_over_grpc(channel: grpc.Channel, texts: list[str]) -> list[str]:
    """Return one JSON prediction per text, through gRPC."""
    request = pipeline_service_pb2.Request(key=["text"] * len(texts), value=texts)
    response = pipeline_service_pb2_grpc.PipelineServiceStub(channel).inference(request)
    if response.err_no:
        raise RuntimeError(response.err_msg)
    return list(response.value)


def predict_over_http(address: str, texts: list[str]) -> list[str]:
    """Return one JSON prediction per text, through the HTTP gateway at `address`."""
    body = json.dumps({"key": ["text"] * len(texts), "value": texts}).encode()
    with urllib.request.urlopen(f"http://{address}/ner/prediction", body) as stream:
        response = json.load(stream)
    if response["err_no"]:
        raise RuntimeError(response["err_msg"])
    return response["value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", metavar="TEXT")
    parser.add_argument("--grpc", default="127.0.0.1:9090", metavar="HOST:PORT")
    parser.add_argument("--http", metavar="HOST:PORT", help="call the HTTP gateway instead")
    options = parser.parse_args()
    try:
        if options.http:
            predictions = predict_over_http(options.http, options.texts)
        else:
            with grpc.insecure_channel(options.grpc) as channel:
                predictions = predict_over_grpc(channel, options.texts)
    except (RuntimeError, OSError, grpc.RpcError) as error:
        sys.exit(f"error: {error}")
    print(*predictions, sep="\n")


if __name__ == "__main__":
    main()
