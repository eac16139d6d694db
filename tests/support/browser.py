"""A real Chromium on a live server. Import the fixtures that a test module uses.

`open_page(**context_options)` gives a Playwright page whose relative URLs reach the server. A
script error, a breach of the content security policy or a request to another host fails the test.
"""

import pytest

from tests.support.skip import find_program

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
PHONE = {"width": 360, "height": 740}


def expect(actual, message=None):
    """Playwright's `expect`. `make test` collects the browser tests without Playwright."""
    from playwright import sync_api

    return sync_api.expect(actual, message)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    executable = find_program("chromium")
    # Playwright keeps an event loop in this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@pytest.fixture
def open_page(catalogue, live_server, chromium):
    contexts, errors = [], []

    def on_console(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def on_request(request):
        if not request.url.startswith((live_server.url, "data:", "blob:")):
            errors.append(f"requested another host: {request.url}")

    def open_context(**options):
        context = chromium.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", on_console)
        page.on("request", on_request)
        return page

    yield open_context
    for context in contexts:
        context.close()
    assert errors == []


def find_accessibility_violations(page):
    """Return axe-core's WCAG 2.2 AA violations, one line for each element."""
    from axe_playwright_python.sync_playwright import Axe

    # Halfway through a transition, sizes and colours are not final.
    page.evaluate(
        "document.getAnimations()"
        ".filter(running => running.effect.getComputedTiming().endTime < Infinity)"
        ".forEach(running => running.finish())"
    )
    options = {"runOnly": {"type": "tag", "values": WCAG_22_AA}, "resultTypes": ["violations"]}
    return [
        f"{violation['id']}: {node['html'][:200]}"
        for violation in Axe().run(page, options=options).response["violations"]
        for node in violation["nodes"]
    ]


def measure_overflow(page):
    """Return the page's horizontal overflow in pixels."""
    return page.evaluate("(root => root.scrollWidth - root.clientWidth)(document.documentElement)")
