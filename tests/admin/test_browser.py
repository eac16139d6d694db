import pytest

from papers.admin.forms import imports
from papers.models import Paper
from tests.admin.client import PAPERS, get_admin_path
from tests.admin.pages import create_page_urls
from tests.support.browser import (
    PHONE,
    chromium,  # noqa: F401
    expect,
    find_accessibility_violations,
    measure_overflow,
    open_page,  # noqa: F401
)
from tests.support.factories import add_paper

pytestmark = pytest.mark.slow
TITLE = "The slow growth of moss on harbour walls"


@pytest.fixture
def log_in(curator, open_page):  # noqa: F811
    def open_logged_in_page(**options):
        page = open_page(**options)
        page.goto("/admin/")
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password").fill("a password")
        press(page, "Log in")
        expect(page.get_by_role("heading", name="Curation")).to_be_visible()
        return page

    return open_logged_in_page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def assert_message(page, text):
    expect(page.locator(".messagelist")).to_contain_text(text)


def test_editor_saves_input_from_autocomplete_and_keyboard(log_in):
    paper = add_paper("Teh moss", ["Ada Moss", "Ivo Renn", "Wen Tao"], venue="FERN")
    other = add_paper("Ferns", ["Søren Łatka"], venue="Lichen Letters")
    page = log_in()
    page.goto(get_admin_path(paper))
    rows = page.locator("ol.authors > li")

    page.get_by_label("Name of author 4").press_sequentially("latk")
    expect(page.get_by_role("option", name="Søren Łatka")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(rows.nth(3).get_by_role("link")).to_have_text("Søren Łatka")
    rows.nth(4).get_by_label("Name of").fill("Venn, Tia")
    rows.nth(3).get_by_role("button", name="Move up").click()
    rows.nth(0).get_by_role("button", name="Remove").click()
    rows.nth(2).get_by_label("Name of").fill("Ashby, Kit")  # Typed over Wen Tao.
    page.get_by_label("Venue", exact=True).fill("lich")
    page.get_by_role("option", name="Lichen Letters").click()
    page.get_by_label("Title", exact=True).fill("The moss")
    page.keyboard.press("Enter")
    assert_message(page, "Saved the paper.")

    paper.refresh_from_db()
    names = ["Ivo Renn", "Søren Łatka", "Kit Ashby", "Tia Venn"]
    assert [name for _, name in paper.byline] == names
    assert {author.name for author in paper.authors.all()} == set(names)
    assert (paper.title, paper.venue, paper.byline[1]) == ("The moss", other.venue, other.byline[0])
    page.locator(".field-title").get_by_role("button", name="Use this").click()
    expect(page.get_by_label("Title", exact=True)).to_have_value("Teh moss")


@pytest.mark.parametrize("scripts", [True, False])
def test_unchanged_form_saves_nothing_and_edit_can_be_undone(log_in, scripts):
    paper = add_paper("Teh moss", ["Ada Moss"], abstract="One.\n\nTwo.", keywords=["a", "b"])
    page = log_in(java_script_enabled=scripts)
    page.goto(get_admin_path(paper))
    press(page, "Save")
    assert_message(page, "Nothing changed.")
    page.get_by_label("Title", exact=True).fill("The moss")
    press(page, "Save")
    page.get_by_role("link", name="Undo").click()
    expect(page.locator("ins").first).to_have_text("Teh")
    press(page, "Undo")
    expect(page.get_by_label("Title", exact=True)).to_have_value("Teh moss")


def test_upload_is_previewed_and_imported(log_in, tmp_path):
    file = tmp_path / "library.bib"
    file.write_bytes(b" " * (imports.MAX_UPLOAD_BYTES + 1))
    page = log_in()
    page.get_by_role("link", name="Add papers").click()
    files = page.get_by_label("Files", exact=True)
    files.set_input_files(file)
    assert "import_papers" in files.evaluate("input => input.validationMessage")

    file = tmp_path / "small.bib"
    file.write_text("@article{a, title={Moss in winter}, author={Moss, Ada}, year=2020}")
    files.set_input_files(file)
    press(page, "Preview")
    expect(page.get_by_role("row", name="Moss in winter")).to_contain_text("New")
    assert not Paper.objects.exists()
    press(page, "Import")
    assert_message(page, "Added 1 paper")
    assert Paper.objects.get().title == "Moss in winter"


def test_papers_are_merged_from_queue_and_merge_is_undone(log_in):
    for pages in "12":
        add_paper(TITLE, ["Ada Moss", "Ivo Renn"], year=2020, venue="FERN", pages=pages)
    page = log_in()
    press(page, "Search now")
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("radio", name="2", exact=True).check()
    press(page, "Merge")
    assert_message(page, "Merged the two papers.")
    assert Paper.objects.get().pages == "2"

    page.get_by_role("link", name="Undo").click()
    press(page, "Undo")
    assert_message(page, "Undone.")
    page.goto(PAPERS)
    expect(page.get_by_role("link", name=TITLE)).to_have_count(2)


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", "viewport": PHONE}])
def test_every_page_is_accessible_and_fits_viewport(log_in, options):
    page, violations = log_in(**options), {}
    for name, url in create_page_urls().items():
        # An author's and a venue's share these templates with a paper's.
        if name.startswith(("author", "venue")) and not name.endswith("change"):
            continue
        page.goto(url)
        if page_violations := find_accessibility_violations(page) + ["too wide"] * (
            measure_overflow(page) > 0
        ):
            violations[name] = page_violations
    assert violations == {}
