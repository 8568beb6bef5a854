"""The web page at `/`, and the report route that it calls."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response, params
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from paddle_ner.pages import render_template
from paddle_ner.risk.options import COLUMN_ROLES, DateOrder, Language, ReportOptions, ReportResources
from paddle_ner.risk.taxonomy import Taxonomy
from paddle_ner.risk.translations import load_translations
from paddle_ner.serving.batcher import QueueFullError
from paddle_ner.serving.limits import Limits
from paddle_ner.serving.reports import ReportRunner

REPORT_PATH = "/v1/report"
_UPLOAD_CONTENT_TYPE = "application/octet-stream"

_OptionalName = Annotated[str | None, Field(max_length=200)]


class ReportQuery(BaseModel):
    """The query parameters of the report route. An empty name is equivalent to an omitted one."""

    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, Field(description="The file name, whose suffix selects the input format")]
    format: Literal["zip", "json"] = "zip"
    lang: Language = "zh"
    sheet: _OptionalName = None
    text_column: _OptionalName = None
    store_column: _OptionalName = None
    product_column: _OptionalName = None
    platform_column: _OptionalName = None
    date_column: _OptionalName = None
    date_order: DateOrder | None = None


def create_web_router(
    entity_types: list[str],
    limits: Limits,
    requires_token: bool,
    resources: ReportResources,
    security_dependencies: Sequence[params.Depends],
) -> APIRouter:
    """Return the routes of the web page and of report generation."""
    router, runner = APIRouter(), ReportRunner()

    @router.get("/", include_in_schema=False)
    async def get_page(
        lang: Language | None = None, accept_language: Annotated[str, Header()] = "zh"
    ) -> Response:
        language = lang or ("en" if accept_language.startswith("en") else "zh")
        page = render_template(
            "web/page.html",
            language=language,
            strings=load_translations(language),
            labels=_get_head_labels(language),
            types=entity_types,
            requires_token=requires_token,
            max_upload_bytes=limits.max_upload_bytes,
        )
        return HTMLResponse(page)

    @router.post(REPORT_PATH, name="report", dependencies=security_dependencies, response_class=Response)
    async def create_report(request: Request, query: Annotated[ReportQuery, Query()]) -> Response:
        """The body is a file of reviews. The response is a zip of the report, or JSON with the page too."""
        # CSRF protection: a cross-origin request with this content type requires a CORS preflight.
        if request.headers.get("content-type") != _UPLOAD_CONTENT_TYPE:
            raise HTTPException(415, f"Send the file as the body, with Content-Type: {_UPLOAD_CONTENT_TYPE}.")

        def create_options(input_path: str, output_directory: Path) -> ReportOptions:
            return ReportOptions(
                input_path,
                output_directory,
                resources,
                language=query.lang,
                text_column=query.text_column or None,
                sheet=query.sheet or None,
                columns={role: getattr(query, f"{role}_column") or None for role in COLUMN_ROLES},
                date_order=query.date_order,
            )

        try:
            report = await runner.process_upload(query.name, request.stream(), create_options)
        except QueueFullError:
            raise HTTPException(
                503, "Another report is in progress. Retry later.", {"Retry-After": "5"}
            ) from None
        if query.format == "json":
            return JSONResponse({"html": report.page, "zip": base64.b64encode(report.zip_bytes).decode()})
        return Response(report.zip_bytes, media_type="application/zip")

    return router


@cache
def _get_head_labels(language: str) -> dict[str, str]:
    """Return the display names of the heads and hazard classes of all_foods.yml."""
    taxonomy, strings = Taxonomy(), load_translations(language)
    labels = {key.removeprefix("head_"): label for key, label in strings.items() if key.startswith("head_")}
    return labels | {hazard: taxonomy.get_label(hazard, language) for hazard in taxonomy.hazards}
