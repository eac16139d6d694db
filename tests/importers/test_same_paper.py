import pytest
from django.core.management import call_command

from papers.bibliography.record import Identifier, Reference
from papers.changelog.unit_of_work import begin_operation
from papers.duplicates import mark_different, reopen
from papers.models import Paper, VersionLink
from papers.selectors.citations import get_citation_targets, get_citing_paper_ids
from papers.selectors.identifiers import get_paper_ids_by_identifier
from papers.selectors.versions import get_other_versions
from papers.services.papers import edit_paper
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import get_error_fields

pytestmark = pytest.mark.django_db

DOI, OTHER_DOI = Identifier("doi", "10.5555/ab_7"), Identifier("doi", "10.5555/cd_8")
ARXIV = Identifier("arxiv", "2101.00001")
TITLE = "Moss growth on northern walls"


def make_paper_record(title=TITLE, authors=("Ada Moss",), **fields):
    return make_record(title, authors, **{"venue": "FERN", "year": 2022, **fields})


def load_as_separate_sources(*records):
    return [
        load_records(record, source=f"source {number}") for number, record in enumerate(records)
    ]


@pytest.mark.parametrize("importer", [load_records, load_as_separate_sources])
@pytest.mark.parametrize(
    ("first", "second", "paper_count"),
    [
        ({}, {"title": "MOSS growth on northern walls.", "abstract": "New."}, 1),
        ({}, {"year": 2023}, 2),
        ({}, {"venue": "REEF"}, 2),
        ({}, {"authors": ["Ada Moss", "Ivo Renn"]}, 2),
        ({"pages": "1-8"}, {"pages": "9-12"}, 2),
        ({"pages": "1--8"}, {"pages": "1–8", "volume": "3"}, 1),
        ({"identifiers": [DOI]}, {"identifiers": [OTHER_DOI]}, 2),
        ({"identifiers": [DOI]}, {}, 1),
        (
            {"identifiers": [DOI]},
            {"identifiers": [DOI], "title": f"{TITLE}: a study", "year": 1},
            1,
        ),
        ({"identifiers": [DOI]}, {"identifiers": [DOI], "title": "Tides of the reef"}, 2),
        (
            {"identifiers": [DOI], "title": f"{TITLE}, Part I"},
            {"identifiers": [DOI], "title": f"{TITLE}, Part II"},
            2,
        ),
        ({"title": "Notes on C++"}, {"title": "Notes on C#"}, 2),
        (
            {"title": "Preface", "authors": [], "volume": "1"},
            {"title": "Preface", "authors": [], "volume": "2"},
            2,
        ),
    ],
)
def test_two_records_give_expected_paper_count(importer, first, second, paper_count):
    for _ in range(2):
        importer(make_paper_record(**first), make_paper_record(**second))
        assert Paper.objects.count() == paper_count


def test_shared_doi_is_reported_and_stays_with_first_paper():
    first = add_paper(TITLE, identifiers=[DOI])
    report = load_records(make_paper_record("Tides of the reef", identifiers=[DOI]))
    assert "10.5555/ab_7 already belongs to" in report.problems[0].message
    assert get_paper_ids_by_identifier([DOI]) == {DOI: first.pk}


def test_record_matches_paper_after_curator_edits():
    stored = add_paper(TITLE, ["Ada Moss"], venue="FERN", year=2022)
    with begin_operation("edit") as unit_of_work:
        unit_of_work.papers[stored.pk].update(
            {"title": "Other", "year": 1999, "curated": ["title", "year"]}
        )
    load_records(make_paper_record(abstract="Added."), source="elsewhere")
    assert list(Paper.objects.values_list("title", "abstract")) == [("Other", "Added.")]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("preprint", "published"),
    [
        ({"identifiers": [ARXIV, DOI]}, {"identifiers": [DOI], "title": "Retitled in print"}),
        ({"identifiers": [ARXIV]}, {"identifiers": [DOI, ARXIV], "title": "Retitled in print"}),
        ({"identifiers": [ARXIV]}, {"identifiers": [DOI]}),
    ],
)
def test_preprint_and_publication_are_linked(order, preprint, published):
    load_as_separate_sources(
        *[
            make_paper_record(venue="CoRR", year=2021, kind="preprint", **preprint),
            make_paper_record(**published),
        ][::order]
    )
    early, late = Paper.objects.order_by("year")
    assert list(get_other_versions(early.pk)) == [late]
    assert list(get_other_versions(late.pk)) == [early]
    assert get_paper_ids_by_identifier([ARXIV, DOI]) == {ARXIV: early.pk, DOI: late.pk}


def test_stub_paper_is_filled_by_first_record_with_its_identifier():
    load_records(
        make_record("moss growth", identifiers=[ARXIV], text=["Moss grows."], supplement=True)
    )
    load_records(make_paper_record(identifiers=[ARXIV, DOI], kind="conference"), source="library")
    filled = Paper.objects.get()
    assert (filled.title, filled.year, filled.kind) == (TITLE, 2022, "conference")
    assert (filled.chunks.count(), filled.venue.name) == (1, "FERN")
    assert filled.identifiers.get(scheme="arxiv").role == "named"


def test_text_matches_paper_that_follows_it_in_the_run():
    text = make_record("", identifiers=[DOI], text=["Moss grows."], supplement=True)
    unmatched = make_record("", identifiers=[OTHER_DOI], text=["Tides turn."], supplement=True)
    report = load_records(text, unmatched, make_paper_record(identifiers=[DOI]))
    assert Paper.objects.get().chunks.get().text == "Moss grows."
    assert report.counts == {"created": 1, "updated": 1, "unchanged": 0, "skipped": 1}
    assert "10.5555/cd_8" in report.problems[0].message


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("reference", [Reference(DOI), Reference(title=TITLE.upper(), year=2022)])
def test_references_resolve_in_either_import_order(order, reference):
    load_as_separate_sources(
        *[
            make_paper_record(identifiers=[DOI]),
            make_paper_record("Citing", references=[reference]),
        ][::order]
    )
    cited, citing = Paper.objects.get(title=TITLE), Paper.objects.get(title="Citing")
    assert list(get_citation_targets(list(citing.references.all())).values()) == [cited.pk]
    assert get_citing_paper_ids(cited.pk) == [citing.pk]


def test_cite_keys_are_unique_and_stable():
    load_records(
        *(make_record(f"Deep {word}", ["Eva Brühl"], year=2020, provider_id=word) for word in "ABC")
    )
    load_records(make_record("Shallow A", ["Eva Brühl"], year=2021, provider_id="A"))
    load_records(make_record("Deep D", ["Eva Brühl"], year=2020))
    assert list(Paper.objects.order_by("pk").values_list("cite_key", flat=True)) == [
        *("bruhl2020deep", "bruhl2020deep-2", "bruhl2020deep-3", "bruhl2020deep-4")
    ]


def test_cite_key_suffix_search_reads_few_keys(select_calls):
    load_records(*(make_record(f"Moss {number}") for number in range(600)))
    select_calls.clear()
    assert add_paper("Moss again").cite_key == "moss-601"
    assert 0 < sum(len(keys) for column, keys, _ in select_calls if column == "cite_key") < 300


@pytest.mark.parametrize(
    ("authors", "abstract"), [(["Ada Moss"], "Revised."), (["Ada Moss"], ""), ([], "")]
)
def test_record_from_another_file_matches_paper_after_doi_correction(authors, abstract):
    [first] = load_records(make_paper_record(authors=authors, identifiers=[DOI])).outcomes
    corrected = [{"scheme": "doi", "value": OTHER_DOI.value}]
    edit_paper(first.paper_id, {"identifiers": corrected, "hidden": True})
    revised = make_paper_record(authors=authors, identifiers=[DOI], abstract=abstract)
    assert load_records(revised, source="refs (1).bib").outcomes[0].paper_id == first.paper_id

    # Also after importing the DOI's real owner, which differs only in `issue`.
    assert (
        load_records(make_paper_record(authors=authors, identifiers=[DOI], issue="2")).counts[
            "created"
        ]
        == 1
    )
    assert load_records(revised, source="refs (2).bib").outcomes[0].paper_id == first.paper_id


@pytest.mark.parametrize(
    ("ris", "statuses"),
    [
        ("PY  - 2022\nSP  - 1\nEP  - 8", ["hidden"]),
        ("PY  - 2023\nSP  - 1\nEP  - 8", ["hidden", "public"]),
        ("PY  - 2022\nSP  - 9\nEP  - 12", ["hidden", "public"]),
    ],
)
def test_corrected_doi_in_another_format_matches_only_with_same_year_and_pages(
    tmp_path, ris, statuses
):
    (tmp_path / "refs.bib").write_text(
        f"@article{{a, title={{{TITLE}}}, author={{Moss, Ada}}, journal={{Fern}}, year=2022,"
        f" pages={{1--8}}, doi={{{DOI.value}}}}}"
    )
    (tmp_path / "refs.ris").write_text(
        f"TY  - JOUR\nTI  - {TITLE.title()}\nAU  - Moss, Ada\nJO  - Fern\n{ris}\n"
        f"DO  - {DOI.value}\nER  - \n"
    )
    call_command("import_papers", tmp_path / "refs.bib")
    corrected = [{"scheme": "doi", "value": OTHER_DOI.value}]
    edit_paper(Paper.objects.get().pk, {"identifiers": corrected, "hidden": True})
    call_command("import_papers", tmp_path / "refs.ris")
    assert list(Paper.objects.order_by("pk").values_list("status", flat=True)) == statuses
    assert Paper.objects.get(status="hidden").doi == OTHER_DOI.value


def test_papers_marked_different_are_not_linked_as_versions():
    article = add_paper(TITLE, ["Ada Moss"], identifiers=[DOI])
    preprint = add_paper("Lichens", ["Ada Moss"], kind="preprint", identifiers=[ARXIV])
    verdict = mark_different("paper", article.pk, preprint.pk)
    load_records(make_paper_record(identifiers=[DOI, ARXIV]), source="second")
    assert not VersionLink.objects.exists()

    reopen(verdict.pk)
    load_records(make_paper_record(identifiers=[DOI, ARXIV]), source="third")
    assert "linked as versions" in str(
        get_error_fields(mark_different, "paper", article.pk, preprint.pk)
    )
