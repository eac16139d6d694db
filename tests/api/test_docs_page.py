import pytest

from tests.support.browser import (
    PHONE,
    chromium,  # noqa: F401
    find_accessibility_violations,
    measure_overflow,
    open_page,  # noqa: F401
)

pytestmark = pytest.mark.slow


def execute_request(page, doi):
    page.goto("/api/docs/")
    page.get_by_text("Read a paper.").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_placeholder("id", exact=True).fill(f"doi:{doi}")
    page.get_by_role("button", name="Execute").click()
    return page.locator(".live-responses-table .microlight").first.inner_text()


def test_docs_page_executes_a_request(open_page, tides):  # noqa: F811
    assert tides.abstract in execute_request(open_page(), tides.doi)


@pytest.mark.parametrize(("scheme", "viewport"), [("light", None), ("dark", PHONE)])
def test_docs_page_is_accessible_and_does_not_overflow(open_page, tides, scheme, viewport):  # noqa: F811
    page = open_page(color_scheme=scheme, viewport=viewport)
    execute_request(page, tides.doi)
    assert (find_accessibility_violations(page), measure_overflow(page)) == ([], 0)
    assert page.locator("html.dark-mode").count() == (scheme == "dark")


def test_docs_page_copies_a_path_by_touch(open_page):  # noqa: F811
    page = open_page(has_touch=True, viewport=PHONE, permissions=["clipboard-read"])
    page.goto("/api/docs/")
    call = page.locator(".opblock-summary", has_text="Read a paper.")
    button = call.get_by_role("button", name="Copy path to clipboard")
    assert button.bounding_box()["width"] >= 24
    button.tap()
    assert page.evaluate("navigator.clipboard.readText()") == "/api/v1/papers/{id}/"
