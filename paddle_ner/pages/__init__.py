"""Rendering of self-contained HTML pages, which require no network access."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_template(template_name: str, **values: Any) -> bytes:
    """Render a file in `templates/` as UTF-8, with every value HTML-escaped."""
    page = _get_environment().get_template(template_name).render(values)
    return page.encode(errors="backslashreplace")  # escapes a lone surrogate, as the JSON output does


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment
