"""The server's Prometheus metrics."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class ServerMetrics:
    """The collectors of one application, in their own registry."""

    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("paddle_ner_requests", "Requests to the API", ["status"], registry=registry)
        self.request_seconds = Histogram(
            "paddle_ner_request_seconds", "Latency of API requests", registry=registry
        )
        self.batch_texts = Histogram(
            "paddle_ner_batch_texts",
            "Texts per batch",
            buckets=[2**exponent for exponent in range(11)],
            registry=registry,
        )
        self.pending_requests = Gauge(
            "paddle_ner_queued_requests", "Requests queued or being tagged", registry=registry
        )


class MetricsMiddleware:
    """Counts and times the API requests, including rejected ones."""

    def __init__(self, app: ASGIApp, metrics: ServerMetrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").startswith("/v1/"):
            return await self._app(scope, receive, send)
        start_time, status = time.perf_counter(), 500

        async def record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, record_status)
        finally:
            self._metrics.requests.labels(status).inc()
            self._metrics.request_seconds.observe(time.perf_counter() - start_time)
