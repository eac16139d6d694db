import pytest

from papers.bibliography.record import ChunkRecord
from papers.models import Paper
from papers.presentation.passage_links import build_passage_url
from papers.services.papers import delete_paper
from tests.support.browser import (
    PHONE,
    chromium,  # noqa: F401
    expect,
    find_accessibility_violations,
    measure_overflow,
    open_page,  # noqa: F401
)
from tests.support.factories import add_paper, import_papers, load_records, make_record
from tests.support.skip import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def open_site(open_page):  # noqa: F811
    import_papers(ROOT / "fixtures/fictional", "--publish", "text")
    return open_page


@pytest.mark.parametrize("has_javascript", [True, False], ids=["with-script", "without-script"])
def test_visitor_can_search_filter_export_cite_and_link_a_passage(open_site, has_javascript):
    page = open_site(
        java_script_enabled=has_javascript, permissions=["clipboard-read", "clipboard-write"]
    )
    page.goto("/")
    page.get_by_label("Search papers").fill("moss")
    page.get_by_role("button", name="Search").click()
    filters = page.get_by_role("complementary", name="Filters")
    filters.get_by_role("link", name="FERN 3").click()
    filters.locator("svg a", has_text="2021").locator("rect").last.click()
    expect(page.locator(".chip")).to_have_text(["Remove Venue: FERN", "Remove Year: 2021"])
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="BibTeX").click()
    assert download.value.path().read_text().count("@") == 1

    page.get_by_role("link", name="Moss-Net: Does It Scale?").click()
    expect(page.locator("#cite-bibtex")).to_be_visible()
    page.get_by_text("APA", exact=True).click()
    expect(page.locator("#cite-bibtex")).to_be_hidden()
    expect(page.locator("#cite-apa")).to_be_visible()
    expect(page.get_by_role("button", name="Copy")).to_have_count(int(has_javascript))
    if has_javascript:
        page.get_by_role("button", name="Copy").click()
        assert read_clipboard(page).startswith("Moss, A., Brühl, K., & Łatka, S. (2021). Moss-Net")

    page.get_by_role("link", name="Read the full text").click()
    page.locator(".permalink").last.click()
    expect(page.locator("#passage")).to_be_in_viewport()
    page.get_by_text("Show the quotation").click()
    quotation = page.locator("#quotation").inner_text()
    assert page.locator("#passage").inner_text()[:30] in quotation
    assert quotation.endswith(page.url)
    if has_javascript:
        page.get_by_role("button", name="Copy quotation with citation").click()
        assert read_clipboard(page) == quotation


def read_clipboard(page):
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_suggestions_can_be_selected_by_keyboard_and_mouse(open_site):
    page = open_site()
    page.goto("/help/")
    page.keyboard.press("/")
    page.keyboard.type("ada mo")
    expect(page.get_by_role("option").first).to_contain_text("Ada Moss")
    assert find_accessibility_violations(page) == []
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Ada Moss")
    page.get_by_label("Search papers").press_sequentially("zorn")
    page.get_by_role("option", name="ZorNet").click()
    expect(page.locator("h1")).to_contain_text("Even ZorNet Needs GPUs")


def test_selected_text_is_copied_with_citation_and_link(open_site):
    paper = add_paper("Tides", ["Wen Tao"], year=2019, text=["Water rises twice a day."])
    page = open_site(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"/papers/{paper.pk}/text/")
    page.locator(".text p").dblclick(position={"x": 12, "y": 12})
    page.get_by_role("button", name="Copy selection with citation").click()
    link = page.locator(".permalink").evaluate("link => link.href")
    assert read_clipboard(page) == f"“Water” — Wen Tao (2019). Tides. {link}"


def test_filter_panel_is_collapsed_on_phone_and_opens_without_javascript(open_site):
    page = open_site(viewport=PHONE, java_script_enabled=False)
    page.goto("/papers/")
    expect(page.get_by_label("From year")).to_be_hidden()
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("From year").fill("2025")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".title")).to_contain_text(["Ten Years of Harbour Data"])


def test_filter_error_is_in_viewport_on_phone(open_site):
    page = open_site(viewport=PHONE, java_script_enabled=False)
    for url in (
        *("/papers/?venue=nowhere", "/passages/?q=moss&author=999", "/venues/fern/?author=999"),
        *("/papers/?has_pdf=maybe", "/papers/?ordering=size", "/papers/?year_min=x"),
    ):
        page.goto(url)
        message = page.locator(".error:visible, .alarm:visible").first
        expect(message, url).to_be_in_viewport(ratio=1)


def create_sample_pages():
    names = [
        f"Person{'abcde'[n % 5]}{'fghij'[n // 5 % 5]} Of{'klmno'[n // 25]}" for n in range(125)
    ]
    formula = f"${'+'.join(f'x_{{{n}}}' for n in range(60))}$"
    large_paper = add_paper(
        f"Un{'breakable' * 12} {formula}",
        names,
        abstract=f"See https://example.org/{'path' * 40} and ${formula}$.",
        chunks=[ChunkRecord(25, f"Cut {formula} sho...", 9000, 9900, excerpt=True)],
    )
    load_records(
        *(make_record(f"Note {n}", names[:1], "FERN", year=1960 + n % 60) for n in range(300))
    )
    deleted_id = add_paper("Withdrawn").pk
    delete_paper(deleted_id)
    full_paper = Paper.objects.get(title__startswith="Moss-Net", kind="conference")
    chunk = full_paper.chunks.last()
    return [
        *(
            "/",
            "/help/",
            "/elsewhere/",
            f"/papers/{deleted_id}/",
            "/authors/",
            "/venues/",
            "/passages/",
        ),
        *("/papers/?page=8", "/papers/?q=moss&kind=conference", "/papers/?q=mosss+harbuor"),
        *("/papers/?year_min=x", "/passages/?q=moss", "/venues/fern/", "/venues/fern/2021/"),
        *(
            f"/papers/{paper.pk}/"
            for paper in (full_paper, large_paper, Paper.objects.get(retracted=True))
        ),
        "/papers/?venue=nowhere",
        f"/papers/{full_paper.pk}/cited-by/",
        f"/papers/{large_paper.pk}/text/?passage=lost.4.00000000.0",
        f"/authors/{large_paper.byline[0][0]}/",
        build_passage_url(full_paper.pk, chunk.text).replace("#", "&q=moss#"),
    ]


@pytest.mark.parametrize(
    ("color_scheme", "viewport"),
    [("light", None), ("dark", None), ("light", PHONE)],
    ids=["light", "dark", "phone"],
)
def test_every_page_type_is_accessible_without_overflow(open_site, color_scheme, viewport):
    page = open_site(color_scheme=color_scheme, viewport=viewport)
    violations = {}
    for url in create_sample_pages():
        page.goto(url)
        overflow = measure_overflow(page)
        page.evaluate(
            "document.querySelectorAll('details:not(.menu), .fold')"
            ".forEach(element => element.open = element.checked = true)"
        )
        overflow = overflow or measure_overflow(page)
        overflow_errors = [f"{overflow}px too wide"] if overflow else []
        if page_violations := find_accessibility_violations(page) + overflow_errors:
            violations[url] = page_violations
    assert violations == {}


def test_empty_home_page_is_accessible_without_overflow(open_page):  # noqa: F811
    page = open_page(viewport=PHONE, color_scheme="dark")
    page.goto("/")
    assert (find_accessibility_violations(page), measure_overflow(page)) == ([], 0)
