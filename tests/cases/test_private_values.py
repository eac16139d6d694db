"""A file owner's private values reach no public page, export or API response."""

import json
from pathlib import Path

import pytest
from django.core.management import call_command
from django.test import Client

from papers.models import Author, Paper
from papers.services.papers import edit_paper
from tests.support.factories import import_papers

FILES = Path(__file__).parent / "files"
CASE_FILES = [
    FILES / name for name in ("author-email.csv", "mendeley.bib", "zotero.csv", "screening.csv")
]


def get_public_text():
    client = Client()
    paths = ["/api/v1/papers/", "/api/v1/authors/", "/papers/export.bib", "/papers/export.csv"]
    paths += [paper.get_absolute_url() for paper in Paper.objects.public()]
    return "".join(client.get(path).getvalue().decode() for path in paths).lower()


def find_private_words(text):
    return [word for word in ("secret", "@lab.", "labexample", "ezproxy") if word in text]


def import_text(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return import_papers(tmp_path / name)


def test_case_files_publish_no_private_value(catalogue):
    import_papers(*CASE_FILES)

    text = get_public_text()
    assert "parsing tide tables" in text
    assert find_private_words(text) == []
    paper = Paper.objects.get(title="Parsing Tide Tables")
    assert [name for _, name in paper.byline] == ["Ada Moss", "Ivo Renn"]
    assert paper.cite_key == "moss2020parsing"
    assert Paper.objects.get(title="Mendeley paper one").keywords == ["tides"]
    assert Paper.objects.public().count() == 7


def test_column_option_publishes_tags_summary_and_decision(db):
    import_papers(FILES / "zotero.csv", "--column", "keywords=Manual Tags")
    import_papers(
        FILES / "screening.csv", "--column", "abstract=Summary", "--column", "decision=Decision"
    )

    assert "to-read" in Paper.objects.get(title="Zotero CSV paper one").keywords
    paper = Paper.objects.get(title="Screening sheet paper")
    assert paper.abstract == "SECRETSUMMARY sloppy stats"
    assert paper.decision == "SECRETDECISION exclude"


def test_links_lose_credentials_tokens_and_proxies(db, tmp_path):
    expected_by_url = {
        "https://ada:p@ss@tides.example/x": "https://tides.example/x",
        "https://tides.example/x?id=1&access_token=S#p2": "https://tides.example/x?id=1#p2",
        "https://tides.example/x;jsessionid=S?casa_token=S": "https://tides.example/x",
        "https://tides.example/x#access_token=S": "https://tides.example/x",
        "https://tides.example/x?next=https%3A%2F%2Fa%3AS%40b.example": "https://tides.example/x",
        "https://www-tides-org.ezproxy.lab.example/1": "https://www.tides.org/1",
        "http://www.tides.org.proxy.lib.lab.example:2048/1": "http://www.tides.org/1",
        "https://www-tides-org.lab.idm.oclc.org/1": "https://www.tides.org/1",
        "https://login.libproxy.lab.example/login?url=https://tides.org/1": "https://tides.org/1",
        "https://go.openathens.net/redirector/l?url=https%3A%2F%2Ft.org%2F1": "https://t.org/1",
        "https://www-tides-org.access.library.lab.ca/1": "https://www.tides.org/1",
        "https://tides.example/programme?session=3": "unchanged",
        "https://my-org.github.io/tides": "unchanged",
        "https://ezproxy.lab.example:2443/1": None,
        "https://files.example/a.pdf?X-Amz-Signature=S&X-Amz-Expires=300": None,
        "http://localhost:23119/a.pdf": None,
        "https://tides.example/@ada/proxy?id=1&key=moss20": "unchanged",
        "https://proxy.example.org/paper": "unchanged",
        "https://www.proxy.example.org/paper": "unchanged",
    }
    rows = "".join(f'Paper {index},"{url}"\n' for index, url in enumerate(expected_by_url))
    import_text(tmp_path, "links.csv", f"Title,URL\n{rows}")

    for paper, (url, expected) in zip(
        Paper.objects.order_by("pk"), expected_by_url.items(), strict=True
    ):
        expected_urls = [url if expected == "unchanged" else expected] if expected else []
        assert [link["url"] for link in paper.links] == expected_urls


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.bib", "@article{k, title={T}, author={Moss, Ada <ada@lab.example> and i@lab.example}}"),
        ("a.ris", "TY  - JOUR\nTI  - T\nAU  - Ada Moss [ada@university.example]\nER  - \n"),
        ("a.csv", 'Title,Authors\nT,"Ada Moss, ada@lab.example"\n'),
        ("a.csv", "Title,Authors\nT,Ada Moss (e-mail: ada@lab.example)\n"),
    ],
)
def test_email_is_removed_from_a_name(db, tmp_path, name, text):
    import_text(tmp_path, name, text)

    assert list(Author.objects.values_list("given", "family")) == [("Ada", "Moss")]


def test_email_is_removed_from_an_affiliation(db, tmp_path):
    affiliation = [{"name": "Fen College, Ely. Electronic address: ada@lab.example."}]
    author = {"given": "Ada", "family": "Moss", "affiliation": affiliation}
    import_text(tmp_path, "a.json", json.dumps([{"title": "T", "author": [author]}]))

    assert Paper.objects.get().authorships.get().affiliation == "Fen College, Ely."


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("a.ris", "TY  - PCOMM\nTI  - Salary\nER  - \n", "hidden"),
        ("a.ris", "TY  - ICOMM\nTI  - Salary\nER  - \n", "hidden"),
        ("a.bib", "@misc{k, title={Salary}, howpublished={Private communication}}", "hidden"),
        ("a.bib", "@letter{k, title={Salary}, type={E-mail}}", "hidden"),
        ("a.json", '[{"id": 1, "type": "personal_communication", "title": "Salary"}]', "hidden"),
        ("a.csv", "Title,Item Type\nSalary,instantMessage\n", "hidden"),
        ("a.csv", "Title,Document Type,Source title\nOn Tides,Letter,J Tides\n", "public"),
        ("a.csv", "Title,Journal\nOn Radio,Personal Communications\n", "public"),
    ],
)
def test_personal_communication_is_hidden(db, tmp_path, name, text, status):
    import_text(tmp_path, name, text)

    assert Paper.objects.get().status == status


def test_published_personal_communication_stays_public_after_an_update(db, tmp_path):
    entry = "TY  - PCOMM\nTI  - On Tides\nAU  - Moss, Ada\n{}ER  - \n"
    import_text(tmp_path, "a.ris", entry.format(""))
    edit_paper(Paper.objects.get().pk, {"hidden": False})
    import_text(tmp_path, "a.ris", entry.format("AB  - Tides rise.\n"))

    assert Paper.objects.public().get().abstract == "Tides rise."


@pytest.mark.slow
def test_reimport_redacts_a_catalogue_of_version_0_2(catalogue):
    """The backup contains an import of CASE_FILES and of screening-no-authors.csv."""
    call_command("restore", FILES / "private-values-0.2.0.zip")
    import_papers(*CASE_FILES, FILES / "screening-no-authors.csv")

    assert (Paper.objects.count(), Paper.objects.public().count()) == (9, 8)
    assert find_private_words(get_public_text()) == []
    for paper in Paper.objects.public():
        edit_paper(paper.pk, {"abstract": "-", "decision": "-", "keywords": ["-"], "links": []})
        edit_paper(paper.pk, {}, hand_back=["abstract", "decision", "keywords", "links"])
    assert find_private_words(get_public_text()) == []
    call_command("verify")
