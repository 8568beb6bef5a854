"""The Paddle Serving pipeline: it maps texts to predictions with paddle_ner's `Tagger`.

Call `compat.initialize_serving` before importing this module.
"""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import numpy as np
from paddle_serving_server.pipeline import Op, PipelineServer, RequestOp, ResponseOp
from paddle_serving_server.pipeline.pipeline_server import PipelineServicer
from paddle_serving_server.pipeline.proto import pipeline_service_pb2, pipeline_service_pb2_grpc

from paddle_ner.runtime.tagger import Tagger
from paddle_ner.serving.limits import Limits
from paddle_ner.text.spans import serialize_prediction

SERVICE_NAME = "ner"
INVALID_REQUEST = 422  # the response's err_no for an invalid request
WORKER_COUNT = 64
BATCH_REQUESTS, BATCH_WAIT_MILLISECONDS = 32, 10


class TextRequestOp(RequestOp):
    """Each value is a text, and each key is the caller's identifier for it."""

    def unpack_request_package(self, request: Any) -> tuple[dict[str, Any], int, int | None, str]:
        keys, texts = list(request.key), list(request.value)
        # The default reader unpickles tensors, which would let any caller execute arbitrary code.
        if request.tensors:
            message = "Tensors are not accepted. Send texts in value, with an identifier for each in key."
        elif not 0 < len(texts) <= Limits.max_text_count or len(keys) != len(texts):
            message = (
                f"Send from 1 to {Limits.max_text_count} texts in value, with an identifier for each in key."
            )
        else:
            return {"keys": keys, "texts": texts}, request.logid, None, ""
        return {}, request.logid, INVALID_REQUEST, message


class NerOp(Op):
    """The operator that runs the tagger on a batch of requests."""

    def __init__(self, tagger: Tagger, request_op: RequestOp) -> None:
        super().__init__(name=SERVICE_NAME, input_ops=[request_op])
        self._tagger = tagger

    def init_client(self, *_: Any) -> None:
        """Create no client. The tagger replaces Serving's predictor, which cannot read Paddle 3 models."""

    def init_op(self) -> None:
        self.with_serving = True  # otherwise `process` is silently skipped

    def preprocess(self, inputs: dict[str, Any], *_: int) -> tuple[dict[str, Any], bool, None, str]:
        (request,) = inputs.values()
        # Serving batches only NumPy arrays.
        return {"texts": np.array(request["texts"], dtype=object)}, False, None, ""

    def process(self, feed_batch: list[dict[str, Any]], *_: int) -> tuple[dict[str, Any], int, str]:
        texts = feed_batch[0]["texts"].tolist()
        return {"predictions": list(map(serialize_prediction, texts, self._tagger.predict(texts)))}, 0, ""

    def postprocess(
        self, inputs: dict[str, Any], outputs: dict[str, Any], *_: int
    ) -> tuple[dict[str, Any], None, str]:
        (request,) = inputs.values()
        return {"keys": request["keys"], **outputs}, None, ""


class PredictionResponseOp(ResponseOp):
    """A response in request order. The default operator packs a dict, which would merge duplicate keys."""

    def pack_response_package(self, data: Any) -> Any:
        if data.error_code:
            return super().pack_response_package(data)
        result = data.parse()
        return pipeline_service_pb2.Response(err_no=0, key=result["keys"], value=result["predictions"])


class NerPipelineServer(PipelineServer):
    """The pipeline's gRPC server, with one `Tagger` for all requests."""

    def __init__(self, tagger: Tagger, port: int) -> None:
        super().__init__(SERVICE_NAME)
        self.set_response_op(PredictionResponseOp([NerOp(tagger, TextRequestOp())]))
        batching_options = {"batch_size": BATCH_REQUESTS, "auto_batching_timeout": BATCH_WAIT_MILLISECONDS}
        self.prepare_server(
            yml_dict={
                "rpc_port": port,
                "worker_num": WORKER_COUNT,
                "dag": {"is_thread_op": True},
                "op": {SERVICE_NAME: {"concurrency": 1, "local_service_conf": {}, **batching_options}},
            }
        )

    def start_grpc_server(self, host: str) -> grpc.Server:
        """Listen on `host`. `run_server` can bind a single address only with one model copy per request."""
        options = [("grpc.max_receive_message_length", Limits.max_body_bytes), ("grpc.so_reuseport", 0)]
        server = grpc.server(
            ThreadPoolExecutor(WORKER_COUNT),
            options=options,
            maximum_concurrent_rpcs=Limits.max_pending_count,
        )
        servicer = PipelineServicer(SERVICE_NAME, self._response_op, self._conf)
        pipeline_service_pb2_grpc.add_PipelineServiceServicer_to_server(servicer, server)
        server.add_insecure_port(f"[{host}]:{self._rpc_port}" if ":" in host else f"{host}:{self._rpc_port}")
        server.start()
        return server


def start_gateway(port: int, http_port: int) -> None:
    """Start Serving's HTTP gateway to gRPC on `port`. It always listens on every interface."""
    multiprocessing.Process(
        target=PipelineServer()._grpc_gateway, args=(port, http_port), daemon=True
    ).start()
