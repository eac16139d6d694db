"""The editor in Chromium: history navigation, an ended session and double clicks."""

import pytest
from django.contrib.sessions.models import Session

from papers.models import Paper
from papers.services.papers import edit_paper
from tests.admin.client import PAPERS, get_admin_path
from tests.admin.conftest import curator, staff  # noqa: F401
from tests.support.browser import (
    PHONE,
    chromium,  # noqa: F401
    find_accessibility_violations,
    measure_overflow,
    open_page,  # noqa: F401
)
from tests.support.factories import add_paper

pytestmark = pytest.mark.slow


def log_in(page):
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("a password")
    page.get_by_role("button", name="Log in").click()
    page.locator("form.editor").wait_for()


def save_form(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()


def get_author_rows(page):
    rows = [
        tuple(row.get_by_label(label).input_value() for label in ("Name of", "Affiliation of"))
        for row in page.locator("ol.authors > li").all()
    ]
    return [row for row in rows if row[0]]


@pytest.fixture
def paper(catalogue):
    return add_paper("Tides", ["Ada Moss", "Ivo Renn", "Wen Tao"], keywords=["moss"])


@pytest.fixture
def open_editor(curator, open_page):  # noqa: F811
    def open_url(url, **options):
        page = open_page(**options)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        log_in(page)
        return page

    return open_url


def test_displayed_authors_are_saved_after_going_back(open_editor, paper):
    page = open_editor(get_admin_path(paper))
    page.get_by_label("Affiliation of author 3").fill("Reef")
    page.locator("ol.authors > li").nth(2).get_by_role("button", name="Move up").click()
    page.goto(PAPERS)
    page.go_back()
    page.get_by_label("Volume", exact=True).fill("7")
    displayed = get_author_rows(page)
    save_form(page)
    assert [(f"{a.family}, {a.given}", a.affiliation) for a in paper.authorships.all()] == displayed


def test_going_back_does_not_erase_a_later_change(open_editor, paper):
    page = open_editor(get_admin_path(paper))
    page.get_by_label("Keywords", exact=True).fill("moss\nkelp")
    page.goto(PAPERS)
    edit_paper(paper.pk, {"keywords": ["moss", "reef"]})
    page.go_back()
    save_form(page)
    assert "reef" in Paper.objects.get().keywords


@pytest.mark.parametrize("scripts", [True, False])
def test_input_survives_login(open_editor, paper, scripts):
    page = open_editor(get_admin_path(paper), java_script_enabled=scripts)
    page.get_by_label("Abstract", exact=True).fill("An hour's work")
    Session.objects.all().delete()
    save_form(page)
    log_in(page)
    assert page.get_by_label("Abstract", exact=True).input_value() == "An hour's work"
    save_form(page)
    assert Paper.objects.get().abstract == "An hour's work"


def test_double_click_adds_one_paper(open_editor):
    page = open_editor(f"{PAPERS}add/")
    page.get_by_label("Title", exact=True).fill("Kelp")
    page.get_by_role("button", name="Save", exact=True).evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 15); }"
    )
    assert page.locator(".messagelist").inner_text().strip() == "Added the paper. Undo"
    assert Paper.objects.count() == 1


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE, "color_scheme": "dark"}])
def test_conflict_is_accessible_and_can_be_resolved(open_editor, curator, paper, options):  # noqa: F811
    page = open_editor(get_admin_path(paper), **options)
    curator.edit(paper, title="Spring tides", **{"authors-1-affiliation": "Reef"})
    page.get_by_label("Title", exact=True).fill("Neap tides")
    page.get_by_label("Affiliation of author 1").fill("Kelp")
    save_form(page)
    assert (find_accessibility_violations(page), measure_overflow(page)) == ([], 0)
    page.get_by_role("radio", name="Neap tides").check()
    page.get_by_role("radio", name="Reef").check()
    save_form(page)
    assert (Paper.objects.get().title, get_author_rows(page)[0][1]) == ("Neap tides", "Reef")
