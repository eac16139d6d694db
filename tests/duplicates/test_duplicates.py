import io
import json
import subprocess
import sys

import pytest
from django.core.management import call_command

from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor, Identifier, VenueRecord
from papers.duplicates import find_duplicates, mark_different, name_similarity, reopen
from papers.models import Author, Paper, Suggestion, Venue
from papers.services.merge import merge_authors
from papers.services.split import split_author
from papers.services.versions import link_versions
from papers.undo import undo_batch
from tests.support.factories import add_paper, load_records, make_record
from tests.support.skip import ROOT, get_shared_path
from tests.support.states import get_author

LONG_TITLE = "Counting herons from the air with small drones"


def get_open_pairs(model):
    """Return the open pairs by name, best first, with their reasons."""
    names = {entity.pk: str(entity) for entity in model.all_objects.all()}
    pairs = Suggestion.objects.open().filter(type=model._meta.model_name)
    return {(names[item.first_id], names[item.second_id]): item.reasons for item in pairs}


def import_bylines(*bylines):
    load_records(*(make_record(f"Paper {number}", names) for number, names in enumerate(bylines)))


def test_only_similar_author_names_are_suggested(db):
    similar = [
        ("Ada Moss", "Ada J. Moss"),
        ("Ivo Renn", "I. Renn"),
        ("William Ashby", "Bill Ashby"),
        ("Jörg Brühl", "Joerg Bruehl"),
        ("Nuria Soler Brines", "Nuria Soler"),
        ("Xiao-Lan Tao", "Xiaolan Tao"),
        ("Kenji Mori", "Mori Kenji"),
        ("Femke Tolkamp", "Femke Tolkmap"),
    ]
    dissimilar = [("Kit A. Lowe", "Kit B. Lowe"), ("Sam Hart", "Sue Hart"), ("Li Wang", "Li Yang")]
    import_bylines(*([name] for names in similar + dissimilar for name in names))
    find_duplicates()
    assert set(get_open_pairs(Author)) == set(similar)


def test_shared_coauthors_rank_first_and_identified_namesakes_are_excluded(db):
    identified = [Contributor(parse_name("Wen Tao"), ids={"dblp": n}) for n in "12"]
    import_bylines(
        ["Ivo Renn"],
        ["Ivo B. Renn"],
        ["Ada Moss", "Kit Lowe"],
        ["Ada J. Moss", "Kit Lowe"],
        ["Sam Hart", "S. Hart"],
        *([item] for item in identified),
    )
    find_duplicates()
    reasons_by_pair = get_open_pairs(Author)
    assert list(reasons_by_pair) == [("Ada Moss", "Ada J. Moss"), ("Ivo Renn", "Ivo B. Renn")]
    assert "Both wrote with Kit Lowe" in reasons_by_pair["Ada Moss", "Ada J. Moss"]


def test_common_name_is_not_compared_pairwise(db, monkeypatch):
    given = [f"Y{a}{b}{c}" for a in "aeiou" for b in "bdfgklmnp" for c in "aeiou"]
    authors = ["Kit Lowe", "Ivo Renn"]
    import_bylines(
        *([f"{name} Wang"] for name in given), ["Yaba Wang", *authors], ["Y. Wang", *authors]
    )
    compared = []
    compare = name_similarity.compare
    monkeypatch.setattr(
        name_similarity, "compare", lambda *names: compared.append(names) or compare(*names)
    )
    find_duplicates()
    assert list(get_open_pairs(Author)) == [("Yaba Wang", "Y. Wang")]
    assert 0 < len(compared) < len(given)


def test_papers_with_similar_titles_or_disputed_identifier_are_suggested(db):
    doi = [Identifier("doi", "10.5555/1")]
    authors = ["Ada Moss", "Ivo Renn"]
    load_records(
        make_record(LONG_TITLE, authors, venue="FERN", year=2021),
        make_record(LONG_TITLE.replace("Counting", "Cuonting"), ["A. Moss", "I. Renn"], year=2021),
        make_record("Kelp forests of the north", ["Kit Lowe"], venue="arXiv", year=2020),
        make_record("Kelp forests of the north: a survey", ["Kit Lowe"], venue="FERN", year=2021),
        make_record("Basalt", identifiers=doi),
        make_record("Lichen growth", identifiers=doi),
        *(
            make_record(f"Tides and their many causes, part {part}", authors)
            for part in ("I", "II")
        ),
        *(make_record("Preface", venue="FERN", year=2020, volume=volume) for volume in "12"),
    )
    find_duplicates()
    reasons_by_pair = {
        first: " ".join(reasons) for (first, _), reasons in get_open_pairs(Paper).items()
    }
    assert set(reasons_by_pair) == {LONG_TITLE, "Kelp forests of the north", "Basalt"}
    assert "preprint" in reasons_by_pair["Kelp forests of the north"]
    assert "doi:10.5555/1" in reasons_by_pair["Basalt"]

    link = link_versions(
        *Paper.objects.filter(title__startswith="Kelp").values_list("pk", flat=True)
    )
    assert len(get_open_pairs(Paper)) == 2
    undo_batch(link.batch.pk)
    assert len(get_open_pairs(Paper)) == 3


def test_venues_are_suggested_by_abbreviation_acronym_and_issn(db):
    similar = [
        ("Journal of Tidal Research", "J. Tidal Res."),
        ("Conference on Kelp Forests", "Proceedings of the 3rd Kelp Forests Conference"),
        ("Mosses of Southern Swamps and Estuaries", "MSSE"),
    ]
    load_records(
        *(make_record(name, venue=VenueRecord(name)) for names in similar for name in names)
    )
    load_records(*(make_record(name, venue=name, issn="1234-5679") for name in ("Heron", "Ardea")))
    add_paper("Other", venue="Journal of Timber Research")
    output = io.StringIO()
    call_command("find_duplicates", "--type", "venue", stdout=output, verbosity=0)
    assert output.getvalue() == "Pairs of venues to review: 4\n"
    assert set(get_open_pairs(Venue)) == {*similar, ("Heron", "Ardea")}


def test_verdict_persists_through_merge_until_reopened(db):
    import_bylines(["Ada Moss"], ["Ada J. Moss"], ["Ada Jane Moss"])
    plain, initial, full = Author.objects.order_by("pk").values_list("pk", flat=True)
    verdict = mark_different("author", initial, plain, actor="ivo")
    find_duplicates()
    assert len(get_open_pairs(Author)) == 2
    merge_authors(full, initial)
    assert get_open_pairs(Author) == {}
    find_duplicates()
    assert get_open_pairs(Author) == {}
    reopen(verdict.pk)
    find_duplicates()
    assert list(get_open_pairs(Author)) == [("Ada Moss", "Ada Jane Moss")]


def test_split_authors_are_not_suggested(db):
    import_bylines(["Wen Tao"], ["Wen Tao"])
    split_author(get_author("Wen Tao").pk, [Paper.objects.latest("pk").pk])
    assert find_duplicates()["author"] == 0


@pytest.mark.slow
def test_recall_of_known_name_variants_is_at_least_70_percent(corpus):
    key = get_shared_path("data/corpus/acl-anthology/yaml/name_variants.yaml")
    command = [sys.executable, "-m", "benchmarks.duplicates", key]
    figures = json.loads(subprocess.check_output(command, env=corpus.environment, cwd=ROOT))
    assert figures["suggested"] + figures["missed"] > 2000
    assert figures["recall"] >= 0.7


def test_similar_names_are_aligned_once_and_other_family_names_never(db, monkeypatch):
    aligned, alignments = [], name_similarity._iter_alignments

    def record_call(*names):
        aligned.append(names)
        return alignments(*names)

    monkeypatch.setattr(name_similarity, "_iter_alignments", record_call)
    endings = ["ani", "ini", "berg", "cott", "escu"]
    import_bylines(*([f"Ada J. Tolkamp{ending}", "Kit Lowe"] for ending in endings))
    find_duplicates(["author"])
    assert set(get_open_pairs(Author)) == {("Ada J. Tolkampani", "Ada J. Tolkampini")}
    assert len(aligned) == 1
