import pytest

from tests.api.client import get_error_fields
from tests.support.factories import add_paper, load_records, make_record

NAMES = ["Ada Moss", "Ivo Renn", "Wen Tao", "Tia Venn", "Søren Łatka", "Eva Brühl", "Kim Ode"]


@pytest.fixture
def paginated_papers(catalogue):
    def make_paper(number):
        authors, venue = NAMES[number % 7 :][:2], f"V{'abcde'[number % 5]}"
        values = {"year": 2000 + number % 2, "pages": str(number), "text": ["A tide.", "Its ebb."]}
        return make_record(f"Tide {number % 3}", authors, venue=venue, **values)

    load_records(*map(make_paper, range(11)))


COUNTS_BY_PATH = {
    **{f"papers/?ordering={key}": 11 for key in ("id", "-year", "title", "citation_count")},
    "papers/?q=tide": 11,
    "chunks/?q=tide+ebb&match=any": 22,
    "chunks/?": 22,
    **{f"authors/?ordering={key}": 7 for key in ("id", "name", "-name", "-paper_count")},
    "venues/?ordering=paper_count": 5,
}


def test_next_and_previous_links_return_every_item_once(api, paginated_papers):
    for path, count in COUNTS_BY_PATH.items():
        forwards = list(api.iter_pages(f"{path}&page_size=3"))
        items = [item for page in forwards for item in page["results"]]
        assert items == api.read(f"{path}&page_size=1000")["results"], path
        assert len({item["id"] for item in items}) == count, path
        assert {page["count"] for page in forwards} == {count}, path
        backwards = api.iter_pages(forwards[-1]["previous"], "previous")
        assert [p["results"] for p in backwards] == [p["results"] for p in forwards[-2::-1]], path


def test_full_last_page_has_no_next_link(api, paginated_papers):
    for path in ("papers/?page_size=11", "authors/?page_size=7", "changes/?page_size=23"):
        page = api.read(path)
        assert (page["next"], page["previous"]) == (None, None)
        assert len(page["results"]) == page["count"]


@pytest.mark.parametrize("path", ["papers/?", "papers/?ordering=title", "authors/?"])
def test_inserts_during_pagination_neither_repeat_nor_skip_items(api, paginated_papers, path):
    before, seen = api.values(path, "id"), []
    for number, page in enumerate(api.iter_pages(f"{path}&page_size=4")):
        seen += [item["id"] for item in page["results"]]
        assert page["count"] == len(before) + number
        add_paper(f"A first {number}", [f"Aa Aa{'a' * number}"], year=2030)
    assert sorted(seen) == sorted(before)


def test_malformed_or_foreign_cursor_is_rejected(api, paginated_papers):
    by_name = api.read("authors/?page_size=1")["next"].rpartition("=")[2]
    for path in ("papers/?", "chunks/?", "authors/?ordering=-name", "authors/?ordering=id"):
        for cursor in (by_name, "junk", "é", "W10"):
            assert get_error_fields(api.get(f"{path}&cursor={cursor}")) == (400, ["cursor"])
