"""Truncated lists and empty values in a source's later record erase nothing."""

import json

import pytest
from django.core.management import call_command

from papers.bibliography.record import Contributor, Identifier, Name, Reference, Review
from papers.models import Authorship, Paper, SourceRecord
from papers.services.merge import merge_papers
from papers.services.papers import edit_paper
from tests.support.factories import import_papers, load_records, make_record

pytestmark = pytest.mark.django_db

TITLE = "Moss growth on northern walls"
DOI = "10.5555/moss"


def build_name(index):
    return f"Ada M{chr(97 + index // 26)}{chr(97 + index % 26)}ss"


@pytest.fixture
def import_work(tmp_path):
    def run_import(author_count, *options, affiliation="Fen College", **fields):
        authorships = [
            {
                "author": {
                    "id": f"https://openalex.org/A{index}",
                    "display_name": build_name(index),
                },
                "raw_affiliation_strings": [affiliation],
            }
            for index in range(author_count)
        ]
        work = {"id": "https://openalex.org/W1", "doi": DOI, "title": TITLE}
        path = tmp_path / "work.json"
        path.write_text(json.dumps([work | {"authorships": authorships} | fields]))
        return import_papers(path, *options)

    return run_import


def get_author_count():
    return Paper.objects.get().authors.count()


@pytest.mark.parametrize("source", ["OpenAlex", "other"])
@pytest.mark.parametrize("author_counts", [(150, 100), (100, 150)])
def test_complete_author_list_wins_in_either_order(import_work, author_counts, source):
    for count, name in zip(author_counts, ("OpenAlex", source), strict=True):
        import_work(count, "--source", name, is_authors_truncated=count == 100)
    assert get_author_count() == 150
    paper_id = Paper.objects.get().pk
    edit_paper(paper_id, {"authors": ["Ivo Renn"]})
    edit_paper(paper_id, {}, hand_back=["authors"])
    assert get_author_count() == 150


def test_source_can_shorten_a_complete_list(import_work):
    import_work(3)
    import_work(2, is_authors_truncated=True)
    assert get_author_count() == 3
    import_work(2)
    assert get_author_count() == 2


def test_merge_takes_the_longer_list_over_a_truncated_one(import_work):
    import_work(2, is_authors_truncated=True)
    import_work(3, id="https://openalex.org/W2", doi="10.5555/other", title="Lichen")
    merge_papers(*Paper.objects.order_by("pk").values_list("pk", flat=True))
    assert get_author_count() == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bib", f"@misc{{a, title={{{TITLE}}}, doi={{{DOI}}}, author={{Maass and others}}}}"),
        ("a.ris", f"TY  - JOUR\nTI  - {TITLE}\nDO  - {DOI}\nAU  - Maass\nAU  - et al.\nER  - \n"),
        ("a.csv", f"title,doi,authors\n{TITLE},{DOI},Ada Maass et al.\n"),
    ],
    ids=["bibtex", "ris", "csv"],
)  # fmt: skip
def test_et_al_does_not_replace_a_longer_list(import_work, tmp_path, name, content):
    import_work(3)
    (tmp_path / name).write_text(content)
    import_papers(tmp_path / name, "--source", "OpenAlex")
    assert get_author_count() == 3


def test_csv_export_imported_as_the_source_keeps_affiliations(import_work, tmp_path):
    import_work(2)
    rows = Authorship.objects.values_list("author_id", "affiliation", "matched_by_name")
    expected = list(rows.all())
    path = tmp_path / "export.csv"
    call_command("export_papers", "--format", "csv", "--output", str(path))
    import_papers(path, "--source", "OpenAlex")
    assert list(rows.all()) == expected
    assert {affiliation for _, affiliation, _ in expected} == {"Fen College"}


def test_blank_affiliation_stays_in_the_source_record_and_a_new_one_replaces_it(import_work):
    import_work(1)
    import_work(1, affiliation="")
    assert SourceRecord.objects.get().data["authors"][0]["affiliation"] == "Fen College"
    import_work(1, affiliation="Reef Institute")
    assert Authorship.objects.get().affiliation == "Reef Institute"


def test_blank_parts_of_names_reviews_and_references_erase_nothing():
    cited = Identifier("doi", "10.5555/cited")
    explicit, guessed = Name("Ana", "Ruiz Vega"), Name("Ana Ruiz", "Vega", guessed=True)
    load_records(
        make_record(
            TITLE,
            [Contributor(explicit, ids={"openalex": "A1"})],
            editors=[explicit],
            reviews=[Review("r", text="Sound.", rating=7, rating_label="Good", confidence=4)],
            references=[Reference(cited, "Tides", 2001)],
            provider_id="a",
        )
    )
    load_records(
        make_record(
            TITLE,
            [Contributor(guessed)],
            editors=[guessed],
            reviews=[Review("r", rating=3)],
            references=[Reference(cited), Reference(title="Tides", year=1999)],
            provider_id="a",
        )
    )
    paper = Paper.objects.get()
    assert paper.editors == [{"given": "Ana", "family": "Ruiz Vega"}]
    assert SourceRecord.objects.get().data["authors"] == [
        {"name": paper.editors[0], "ids": {"openalex": "A1"}}
    ]
    reviews = paper.reviews.values_list("text", "rating", "rating_label", "confidence")
    assert list(reviews) == [("Sound.", 3, "", 4)]
    references = paper.references.values_list("value", "title", "year")
    assert list(references) == [(cited.value, "Tides", 2001), ("", "Tides", 1999)]
