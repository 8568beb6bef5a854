"""The HTTP API."""

from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from paddle_ner.errors import UserError
from paddle_ner.risk.options import ReportResources
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.serving.batcher import Batcher, EntityLists, QueueFullError
from paddle_ner.serving.limits import Limits
from paddle_ner.serving.metrics import MetricsMiddleware, ServerMetrics
from paddle_ner.serving.remedies import format_error_detail
from paddle_ner.serving.schemas import create_response_model
from paddle_ner.serving.validation import RequestValidationMiddleware
from paddle_ner.serving.web import create_web_router
from paddle_ner.text.spans import serialize_prediction

_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"description": "The body is too large"},
    422: {"description": "The body is not a list of texts, or has too many"},
    503: {"description": "The queue is full"},
}


def create_app(
    tagger: Tagger, limits: Limits, token: str | None = None, resources: ReportResources | None = None
) -> FastAPI:
    """Return the application. Reports load `resources`: the model of `tagger`, with absolute paths."""
    app = FastAPI(title="paddle_ner", version=version("paddle-ner"), redoc_url=None)
    metrics = ServerMetrics()
    app.add_middleware(RequestValidationMiddleware, limits=limits, token=token)
    app.add_middleware(MetricsMiddleware, metrics=metrics)

    def predict_batch(texts: list[str]) -> EntityLists:
        metrics.batch_texts.observe(len(texts))
        return tagger.predict(texts)

    batcher = Batcher(predict_batch, limits.max_pending_count)
    metrics.pending_requests.set_function(lambda: batcher.pending_count)

    class EntitiesRequest(BaseModel):
        texts: Annotated[
            list[str], Field(max_length=limits.max_text_count, examples=[["京东买的苹果好大一股农药味"]])
        ]

    # `RequestValidationMiddleware` checks the token. This only adds the Authorize button to /docs.
    security_dependencies = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(
        create_web_router(
            tagger.spec.types, limits, bool(token), resources or ReportResources(), security_dependencies
        )
    )

    # Route names determine the OpenAPI operation ids, which generated clients depend on.
    @app.post(
        "/v1/entities",
        name="entities",
        response_model=create_response_model(tagger.spec.heads),
        responses=_ERROR_RESPONSES,
        dependencies=security_dependencies,
    )
    async def predict_entities(request: EntitiesRequest) -> Response:
        """Return one prediction per text, in order. Offsets count code points, and the end is exclusive."""
        try:
            results = await batcher.tag_texts(request.texts)
        except QueueFullError:
            raise HTTPException(503, "The queue is full. Retry later.", {"Retry-After": "1"}) from None
        predictions = b", ".join(map(serialize_prediction, request.texts, results))
        return Response(b'{"results": [%b]}' % predictions, media_type="application/json")

    @app.get("/health", name="health")
    async def get_health() -> dict[str, Any]:
        return {"status": "ok", "types": tagger.spec.types}

    @app.get("/metrics", name="prometheus", response_class=Response, dependencies=security_dependencies)
    async def get_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(UserError)
    async def handle_user_error(_: Request, error: UserError) -> Response:
        return JSONResponse({"detail": format_error_detail(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def handle_validation_error(_: Request, error: RequestValidationError) -> Response:
        """Replace FastAPI's handler, which echoes the whole input and fails on invalid Unicode."""
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        usage = ' Send {"texts": ["..."]} as application/json.' if location.startswith("body") else ""
        return JSONResponse({"detail": f"{location}: {first_error['msg']}.{usage}"}, 422)

    return app
