"""Which paper gets the text of a PDF or text file."""

import json
from pathlib import Path

import pytest

from papers.bibliography.record import Identifier
from papers.models import Chunk, Paper, SourceRecord
from tests.formats.samples import PROSE, make_pdf
from tests.support.factories import add_paper, import_papers
from tests.support.skip import get_shared_path

pytestmark = pytest.mark.usefixtures("catalogue")

FILES = Path(__file__).parent / "files"
BIBLIOGRAPHY = FILES / "pdf-papers.bib"
BOOK, CHAPTER = "Proceedings of the Marsh Meeting", "Voles in the marsh"
REEDS = "Reeds bend under snow"
AMMAR = "Construction of the Literature Graph in Semantic Scholar"


def list_titles_with_text():
    return sorted(set(Chunk.objects.values_list("paper__title", flat=True)))


def write_document(directory, name, lines):
    path = directory / name
    lines = [*lines, "We counted them along the dyke in every month of the year."]
    path.write_bytes(make_pdf(lines) if name.endswith(".pdf") else "\n".join(lines).encode())
    return path


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cites-first.pdf", "Herons do not mind the cold"), ("wrapped-doi.pdf", "Otters on the dyke")],
)
def test_text_goes_to_the_paper_whose_title_heads_the_pdf(name, expected):
    import_papers(BIBLIOGRAPHY)
    assert import_papers(FILES / name)["problems"] == []
    assert list_titles_with_text() == [expected]


@pytest.mark.parametrize(
    ("name", "lines", "expected"),
    [
        ("a.pdf", [CHAPTER, "https://doi.org/10.5555/978-3-000-21311-3", "_5"], CHAPTER),
        ("a.pdf", [BOOK, CHAPTER, "doi:10.5555/978-3-000-21311-3_", "5"], CHAPTER),
        ("a.pdf", ["REEDS BEND", "UNDER SNOW*", "10.5555/eel.9 10.5555/", "reed.1"], REEDS),
        ("a.pdf", ["Eels at the sluice", "N. Vidal", "See 10.5555/reed.1"], "Eels at the sluice"),
        ("10.5555_reed.1.pdf", [CHAPTER, "Nuria Vidal"], CHAPTER),
    ],
)  # fmt: skip
def test_title_outranks_the_first_identifier(tmp_path, name, lines, expected):
    path = write_document(tmp_path, name, lines)
    assert import_papers(path, BIBLIOGRAPHY, "--dry-run")["updated"] == 1
    import_papers(path, BIBLIOGRAPHY)
    assert list_titles_with_text() == [expected]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.pdf", ["Frogs in the ditch", "See doi:10.5555/reed.1"]),
        ("a.pdf", ["Frogs in the ditch", f"As {REEDS} shows, doi:10.5555/reed.1"]),
        ("a.pdf", ["A comment on", REEDS, "by Ada Moss, doi:10.5555/reed.1"]),
        ("a.pdf", [BOOK, "Frogs in the ditch", "Bo Lind", "10.5555/978-3-000-21311-3", "_7"]),
        ("10.5555_reed.1.pdf", ["Frogs in the ditch", "doi:10.5555/frog.3"]),
        ("a.md", [f"# Notes on {REEDS}", "doi:10.5555/reed.1"]),
        ("a.md", [f"# {REEDS}: my notes", "doi:10.5555/reed.1"]),
        ("10.5555_reed.1 notes.txt", ["Reject it."]),
    ],
)
def test_identifier_without_its_title_attaches_nothing_and_is_reported(tmp_path, name, lines):
    import_papers(BIBLIOGRAPHY)
    [problem] = import_papers(write_document(tmp_path, name, lines))["problems"]
    assert problem["skipped"]
    assert "--paper" in problem["message"]
    assert list_titles_with_text() == []


@pytest.mark.parametrize("name", ["10.5555_reed.1.txt", "10.5555_reed.1 (1).pdf"])
def test_file_named_exactly_by_an_identifier_needs_no_title(tmp_path, name):
    import_papers(BIBLIOGRAPHY, write_document(tmp_path, name, []))
    assert list_titles_with_text() == [REEDS]


@pytest.mark.parametrize(
    ("title", "heading"),
    [
        ("Efficient fine-tuning of reeds", "Eﬃcient ﬁne-\ntuning of reeds"),
        (r"$\alpha$-Reeds in $O(n^2)$ time and space", "α-Reeds in O(n2) time and space"),
        ("Reeds in winter", "R EEDS IN W INTER"),
        ("Reeds in winter: a field study", "Reeds in winter"),
        ("芦苇在雪下弯曲", "芦苇在雪\n下弯曲"),
    ],
)
def test_title_matches_despite_typography(tmp_path, title, heading):
    add_paper(title, identifiers=[Identifier("doi", "10.5555/own")])
    import_papers(write_document(tmp_path, "a.txt", [heading, "10.5555/cited, 10.5555/own"]))
    assert list_titles_with_text() == [title]


def test_text_that_an_earlier_version_misplaced_is_reported_and_not_published():
    import_papers(BIBLIOGRAPHY, FILES / "cites-first.pdf")
    reeds = Paper.objects.get(title=REEDS)
    Chunk.objects.update(paper=reeds)
    SourceRecord.objects.filter(source="cites-first.pdf").update(paper=reeds)
    [problem] = import_papers(FILES / "cites-first.pdf", "--publish", "files")["problems"]
    assert problem["paper_id"] == reeds.pk
    assert "does not head the file" in problem["message"]
    assert not Paper.objects.filter(has_pdf=True).exists()


def test_notes_that_mention_a_doi_do_not_become_its_text():
    result = import_papers(FILES / "notes/refs.bib", FILES / "notes/pdfs")
    assert (result["created"], result["skipped"]) == (1, 1)
    assert not Chunk.objects.exists()


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_notes_under_the_title_do_not_displace_the_pdf(tmp_path, order):
    import_papers(FILES / "notes/refs.bib")
    paths = [
        write_document(tmp_path, "a.md", [AMMAR, "10.18653/v1/N18-3011", "CONFIDENTIAL"]),
        write_document(tmp_path, "b.pdf", [AMMAR, "10.18653/v1/N18-3011", PROSE[:44]]),
    ]
    for index in order:
        import_papers(paths[index])
    assert "Moss grows" in Chunk.objects.get().text


@pytest.mark.slow
def test_real_pdfs_find_their_papers():
    directory = get_shared_path("data/pdf-metadata")
    rows = list(map(json.loads, (directory / "expected.jsonl").read_text().splitlines()))
    for row in rows:
        add_paper(row["title"], [f"Ada {family}" for family in row["families"]])
    import_papers(*(directory / row["file"] for row in rows))
    titles = dict(
        Paper.objects.filter(sources__file__endswith=".pdf").values_list("sources__file", "title")
    )
    expected = {str(directory / row["file"]): row["title"] for row in rows}
    del expected[str(directory / "paper-31.pdf")]  # It draws its title last, so needs a DOI.
    assert titles == expected
