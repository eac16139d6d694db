"""Tests of the readers through the `import_papers` command."""

import pytest

from papers.models import Chunk, Paper, Review
from papers.selectors.citations import get_citing_paper_ids
from papers.selectors.versions import get_other_versions
from tests.formats.samples import PROSE, make_note, make_pdf, make_submission, to_json_lines
from tests.support.factories import add_paper, import_papers
from tests.support.skip import ROOT, get_shared_path


def test_demo_fixtures_cover_every_feature(catalogue):
    report = import_papers(ROOT / "fixtures", "--publish", "text")
    assert (report["created"], report["problems"]) == (95 + 12, [])
    fictional = Paper.objects.filter(title__endswith="(fictional)")
    assert fictional.filter(doi__startswith="10.5555/").count() == 12
    real = Paper.objects.exclude(pk__in=fictional)
    assert real.filter(abstract="", has_full_text=False).count() == 95
    assert fictional.filter(has_full_text=True).count() == 5
    assert fictional.get(retracted=True).retraction_notice

    published = fictional.get(title__startswith="Moss-Net", kind="conference")
    assert [paper.kind for paper in get_other_versions(published.pk)] == ["preprint"]
    assert len(get_citing_paper_ids(published.pk)) == published.citation_count == 4
    assert Review.objects.filter(paper=published, kind="review").count() == 3
    assert "\\frac" in Chunk.objects.get(paper=published, section="Approach ::: Scoring").text
    assert import_papers(ROOT / "fixtures")["unchanged"] == report["read"]


@pytest.mark.slow
def test_qasper_text_replaces_excerpts_and_is_not_replaced_by_them(catalogue):
    excerpts = get_shared_path("samples/chunks.jsonl")
    import_papers(excerpts)
    ids = list(Paper.objects.values_list("pk", flat=True))
    import_papers(get_shared_path("data/qasper"))
    import_papers(excerpts, "--source", "another")
    assert Paper.objects.count() == 81
    assert Paper.objects.filter(pk__in=ids, has_full_text=True).exclude(abstract="").count() == 5
    assert not Chunk.objects.filter(excerpt=True).exists()


def test_reviews_in_separate_files_are_added_to_their_paper(catalogue, write_file):
    paths = [write_file(make_submission(), "submission.json")]
    for key in "ab":
        review = make_note(key, "id0", "Official_Review", {"review": f"Review {key}", "rating": 5})
        paths.append(write_file(to_json_lines([review]), f"{key}.jsonl"))
    for path in paths * 2:
        import_papers(path)
    reviews = Review.objects.filter(paper=Paper.objects.get())
    assert sorted(reviews.values_list("text", flat=True)) == ["Review a", "Review b"]


def test_unmatched_pdf_is_skipped_unless_paper_option_is_passed(catalogue, write_file):
    path = write_file(make_pdf(["Moss grows on the north wall."]), "paper.pdf")
    assert import_papers(path)["skipped"] == 1
    paper = add_paper("Moss")
    import_papers(path, "--paper", paper.pk)
    assert Chunk.objects.get(paper=paper).text == "Moss grows on the north wall."


def test_text_is_matched_by_the_doi_on_its_first_page(catalogue, write_file):
    import_papers(write_file({"DOI": "10.5555/own", "title": ["Moss"]}, "work.json"))
    path = write_file(f"Moss\nhttps://doi.org/10.5555/OWN\n\n{PROSE}", "paper.txt")
    import_papers(path, "--publish", "text")
    assert Paper.objects.get().has_full_text
