import pytest
from django.core.management import call_command

from papers.models import Author, Change, Chunk, Paper, Venue
from tests.importers.snapshots import dump_content
from tests.support.factories import import_papers
from tests.support.skip import get_shared_path

pytestmark = pytest.mark.usefixtures("catalogue")


def import_sample_tables():
    return import_papers(
        *(get_shared_path(f"samples/{name}-table.txt") for name in ("papers", "chunks"))
    )


def count_entities():
    return [model.objects.count() for model in (Paper, Author, Venue, Chunk)]


def test_sample_tables_give_expected_counts():
    result = import_papers(get_shared_path("samples/papers-table.txt"))
    assert (result["read"], result["created"], result["skipped"]) == (100, 95, 1)
    [problem] = result["problems"]
    assert "title" in problem["message"]
    assert problem["file"].endswith("papers-table.txt")
    assert problem["place"]
    papers, authors, venues, chunks = count_entities()
    assert (papers, authors, venues) == (95, 289, 14)
    assert Author.objects.get(name="Daniel Polani").paper_count == 15
    ecal = Venue.objects.get(name="ECAL")
    assert (ecal.paper_count, ecal.papers.filter(year=2011).count()) == (63, 13)
    assert Paper.objects.filter(has_full_text=True).count() == 9
    assert Paper.objects.exclude(doi="").count() == 4
    assert not Paper.objects.exclude(decision="").exists()

    assert import_papers(get_shared_path("samples/chunks-table.txt"))["created"] == 5
    assert count_entities() == [100, 289, 14, chunks + 100]
    assert Chunk.objects.filter(excerpt=True).count() == 98
    first = Chunk.objects.filter(paper__arxiv_id="1812.00382").first()
    assert (first.index, first.start_char, first.paper.year) == (25, 14306, 2018)


@pytest.mark.slow
@pytest.mark.parametrize(
    "files", [("chunks-table.txt", "papers-table.txt"), ("papers.jsonl", "chunks.jsonl")]
)
def test_result_is_independent_of_file_order_and_format(files):
    import_sample_tables()
    expected = dump_content()
    call_command("flush", interactive=False)
    for name in files:
        import_papers(get_shared_path(f"samples/{name}"))
    assert dump_content() == expected


def test_second_import_of_samples_changes_nothing():
    import_sample_tables()
    change_count = Change.objects.count()
    result = import_sample_tables()
    assert (result["created"], result["updated"], result["unchanged"]) == (0, 0, 104)
    assert Change.objects.count() == change_count


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_complete_text_replaces_excerpts_in_either_import_order(order):
    for path in [get_shared_path("samples/chunks.jsonl"), get_shared_path("data/qasper")][::order]:
        import_papers(path)
    assert Paper.objects.count() == 81
    assert not Chunk.objects.filter(excerpt=True).exists()
    assert Paper.objects.get(arxiv_id="1812.00382").chunks.first().index == 0
