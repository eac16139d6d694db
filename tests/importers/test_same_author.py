import random
from itertools import permutations

import pytest

from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor
from papers.importers.resolvers.coauthor_index import CoauthorIndex
from papers.models import Author, Paper
from tests.support.factories import load_records, make_record

pytestmark = pytest.mark.django_db

ORCID_1, ORCID_2 = "0000-0002-1825-0097", "0000-0001-5109-3700"


def make_contributor(name, **ids):
    return Contributor(parse_name(name), ids=ids)


def import_and_group_papers(*bylines, in_one_run):
    """Import a paper for each byline, and return each author's titles, concatenated."""
    records = [make_record(str(number), byline) for number, byline in bylines]
    for batch in [records] if in_one_run else [[record] for record in records]:
        load_records(*batch)
    groups = [
        "".join(sorted(author.papers.values_list("title", flat=True)))
        for author in Author.objects.public()
    ]
    assert sum(map(len, groups)) == sum(Author.objects.values_list("paper_count", flat=True))
    return sorted(groups)


@pytest.mark.parametrize("in_one_run", [True, False])
@pytest.mark.parametrize(
    ("bylines", "expected"),
    [
        ([["Søren Łatka"], ["SOREN LATKA"]], ["01"]),
        ([["王伟"], ["汪伟"]], ["0", "1"]),
        (
            [
                [make_contributor("Wen Tao", orcid=ORCID_1)],
                [make_contributor("Wen Tao", orcid=ORCID_2)],
            ],
            ["0", "1"],
        ),
        ([["Ivo Renn 0001"], ["Ivo Renn 0002"], ["Ivo Renn 0001"]], ["02", "1"]),
        (
            [
                [make_contributor("Ada Moss", orcid=ORCID_1)],
                [make_contributor("A. B. Moss", orcid=ORCID_1)],
            ],
            ["01"],
        ),
        (
            [
                [make_contributor("Ada Moss", orcid=ORCID_1)],
                [make_contributor("Ivo Renn", orcid=ORCID_1)],
            ],
            ["0", "1"],
        ),
        (
            [
                [make_contributor("Wen Tao", orcid=ORCID_1)],
                [make_contributor("Li Tao", orcid=ORCID_1)],
            ],
            ["0", "1"],
        ),
        (
            [
                [make_contributor("Bill Moss", acl="moss")],
                [make_contributor("William Moss", acl="moss")],
            ],
            ["01"],
        ),
        ([["Ada Moss"], [make_contributor("Ada Moss", orcid=ORCID_1)], ["Ada Moss"]], ["012"]),
        (
            [
                [make_contributor("Wen Tao", orcid=ORCID_1, acl="tao")],
                [make_contributor("Wen Tao", orcid=ORCID_2, acl="tao")],
            ],
            ["0", "1"],
        ),
        (
            [
                [make_contributor("Wen Tao", orcid=ORCID_1, acl="a")],
                [make_contributor("Wen Tao", orcid=ORCID_1, acl="b")],
            ],
            ["01"],
        ),
        ([["Wen Tao", "Wen Tao"]], ["0", "0"]),
        (
            [
                [
                    make_contributor("Wen Tao", orcid=ORCID_1),
                    make_contributor("Wen Tao", orcid=ORCID_1),
                ]
            ],
            ["0", "0"],
        ),
        ([["A. Moss"], ["A. Moss"]], ["0", "1"]),
        ([["A. Moss", "I. Renn"], ["Moss, A.", "Renn, I."]], ["01", "01"]),
        ([["Ada Moss", "Ivo Renn"], ["A. Moss", "Ivo Renn"]], ["0", "01", "1"]),
    ],
)
def test_names_and_ids_resolve_to_expected_authors(bylines, expected, in_one_run):
    assert import_and_group_papers(*enumerate(bylines), in_one_run=in_one_run) == expected


@pytest.mark.parametrize("in_one_run", [True, False])
@pytest.mark.parametrize(
    "bylines",
    list(
        permutations(
            enumerate(
                [
                    ["Wen Tao"],
                    [make_contributor("Wen Tao", orcid=ORCID_1)],
                    [make_contributor("Wen Tao", orcid=ORCID_2)],
                ]
            )
        )
    ),
)
def test_name_shared_by_identified_authors_gets_own_author_in_any_order(bylines, in_one_run):
    assert import_and_group_papers(*bylines, in_one_run=in_one_run) == ["0", "1", "2"]


@pytest.mark.parametrize("order", [1, -1])
def test_explicit_name_split_replaces_guessed_split(order):
    for number, name in enumerate(["Soler Brines, Nuria", "Nuria Soler Brines"][::order]):
        load_records(make_record(f"Paper {number}", [name]))
    author = Author.objects.get()
    assert author.family == "Soler Brines"
    assert [row.family for row in author.authorships.all()] == ["Soler Brines"] * 2


def test_orcid_on_unrelated_name_is_reported():
    report = load_records(
        make_record("One", [make_contributor("Ada Moss", orcid=ORCID_1)]),
        make_record("Two", [make_contributor("Ivo Renn", orcid=ORCID_1)]),
    )
    assert (
        report.problems[0].message
        == f"orcid {ORCID_1} is given to Ivo Renn but belongs to Ada Moss"
    )


def test_full_name_replaces_initials():
    load_records(
        make_record("One", [make_contributor("A. Moss", orcid=ORCID_1)]),
        make_record("Two", [make_contributor("Ada Moss", orcid=ORCID_1)]),
    )
    author = Author.objects.get()
    assert (author.name, [alias.name for alias in author.aliases.all()]) == (
        "Ada Moss",
        ["A. Moss"],
    )


@pytest.mark.slow
def test_paper_with_5000_authors_reuses_them():
    names = [f"A. Moss{number}x" for number in range(5000)]
    load_records(make_record("First", names))
    load_records(make_record("Second", names))
    assert Author.objects.filter(paper_count=2).count() == 5000


@pytest.mark.slow
def test_frequent_name_cache_does_not_change_results(monkeypatch):
    monkeypatch.setattr("papers.importers.runner.BATCH_ROWS", 20)

    def import_and_group_authors(tag, threshold):
        monkeypatch.setattr("papers.importers.resolvers.author_index._CACHE_THRESHOLD", threshold)
        monkeypatch.setattr(
            "papers.importers.resolvers.coauthor_index._MIN_CACHED_PAPERS", threshold
        )
        generator = random.Random(3)

        def make_random_contributor(number):
            has_id = generator.random() < 0.3
            ids = {"scopus": f"{tag}{number}-{generator.randrange(4)}"} if has_id else {}
            return make_contributor(
                f"{generator.choice(['A.', 'A.', 'B.', 'Ada'])} {tag}{number}x", **ids
            )

        bylines = [
            list(map(make_random_contributor, generator.sample(range(6), 2))) for _ in range(90)
        ]
        load_records(
            *(make_record(f"{tag} {number}", byline) for number, byline in enumerate(bylines))
        )
        papers = Paper.objects.filter(title__startswith=tag).order_by("id")
        ids = [author_id for paper in papers for author_id, _ in paper.byline]
        return [ids.index(author_id) for author_id in ids]

    assert import_and_group_authors("Moss", 1) == import_and_group_authors("Renn", 1000)


def test_cached_coauthors_equal_uncached_lookup(monkeypatch):
    monkeypatch.setattr("papers.importers.resolvers.coauthor_index._MIN_CACHED_PAPERS", 2)
    generator, identified, papers = random.Random(5), set(), {}
    index = CoauthorIndex(lambda author, schemes: bool(schemes) and author in identified)
    for step in range(2000):
        paper_id = generator.randrange(25)
        papers[paper_id] = {key: generator.randrange(1, 60) for key in generator.sample("abcd", 3)}
        index.replace(paper_id, papers[paper_id])
        key, *others = generator.sample("abcd", 3)
        if step % 100 == 99:
            identified.add(generator.randrange(1, 60))
            index.remove_name(others[0])
            papers = {
                pk: {k: authors[k] for k in authors if k != others[0]}
                for pk, authors in papers.items()
            }
        expected = {
            authors[key]
            for authors in papers.values()
            if key in authors and authors.keys() & others
        }
        assert list(index.iter_authors_with(key, others, frozenset())) == sorted(expected)
        without_ids = set(index.iter_authors_with(key, others, frozenset(["scopus"])))
        assert without_ids - identified == expected - identified


def make_name_variant(n):
    return make_contributor(f"W{'.' if n % 60 < 30 else 'en'} Tao", scopus=f"{n // 60}-{n % 30}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "max_rows_per_record"),
    [
        (lambda n: {"editors": [parse_name("A. Moss")]} if n % 2 else {"authors": ["A. Moss"]}, 2),
        (lambda n: {"authors": [make_contributor("Wen Tao", scopus=str(n)), "Wen Tao"]}, 5),
        (lambda n: {"authors": [make_contributor("W. Tao", scopus=str(n)), "A. Moss"]}, 5),
        (lambda n: {"authors": [make_name_variant(n), "A. Moss"]}, 15),
    ],
    ids=["editors", "full-names-with-ids", "initials-with-ids", "new-spellings"],
)
def test_rows_read_for_frequent_name_grow_linearly(
    monkeypatch, select_calls, fields, max_rows_per_record
):
    monkeypatch.setattr("papers.importers.runner.BATCH_ROWS", 60)
    load_records(*(make_record(f"Note{n}", **fields(n)) for n in range(640)))
    assert 0 < sum(row_count for _, _, row_count in select_calls) < max_rows_per_record * 640
