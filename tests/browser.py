"""The `browser` fixture. A test module enables it with `pytest_plugins = ["tests.browser"]`.

PYTEST_DONT_REWRITE, so that the module can also be imported before that line.
"""

import shutil
from urllib.parse import urlsplit

import pytest

from tests.helpers import require_dependency

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}


def is_local_url(url):
    parts = urlsplit(url)
    return parts.hostname in ("127.0.0.1", "::1", "localhost") or (parts.scheme, parts.netloc) == ("file", "")


def is_within_viewport(page):
    """Return whether `page` has no horizontal overflow."""
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def monitor_page(page):
    """Block external requests. Return a list that collects them and the page's errors."""
    errors = []

    def block_request(route):
        errors.append(f"request to {route.request.url}")
        route.abort()

    page.context.route(lambda url: not is_local_url(url), block_request)
    page.on("pageerror", lambda error: errors.append(f"page error: {error.message}"))
    return errors


@pytest.fixture
def browser():
    """A Playwright page in the system's Chromium. A page error or an external request fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require_dependency(chromium, "chromium is not installed")
    from playwright.sync_api import sync_playwright

    # Playwright keeps an event loop running in this thread, so it must not outlive the test.
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as instance:
        page = instance.new_page(viewport=DESKTOP)
        errors = monitor_page(page)
        yield page
        page.evaluate("0")  # delivers the pending events
    if errors:
        pytest.fail("\n".join(errors))
