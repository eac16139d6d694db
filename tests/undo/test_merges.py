"""Undoing a merge after later imports."""

import pytest

from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor, Identifier
from papers.models import Paper
from papers.services.merge import merge_authors, merge_papers, merge_venues
from papers.services.papers import edit_paper
from papers.services.split import split_author
from papers.undo import undo_batch
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import get_author, get_only_conflict, get_paper, take_snapshot

pytestmark = pytest.mark.django_db

DOI = [Identifier("doi", "10.5555/herons")]
ORCIDS = ["0000-0002-1825-0097", "0000-0001-5109-3700"]


def make_contributor(name, orcid):
    return Contributor(parse_name(name), ids={"orcid": orcid})


def get_first_author_id(paper):
    return get_paper(paper).byline[0][0]


@pytest.mark.parametrize("match_fields", [{"identifiers": DOI}, {"authors": ["Ivo Renn"]}])
def test_undo_paper_merge_is_blocked_by_later_import_of_duplicate(match_fields):
    kelp, herons = add_paper("Kelp beds", ["Ada Moss"]), add_paper("Grey herons", **match_fields)
    merge = merge_papers(kelp.pk, herons.pk).batch
    load_records(make_record("Kelp beds", ["Ada Moss"], pages="12"), source="other")
    later = load_records(
        make_record("Grey herons", abstract="They wait.", **match_fields), source="other"
    ).batch
    assert get_only_conflict(merge).batch_ids == [later.pk]

    undo_batch(later.pk)
    undo_batch(merge.pk)
    load_records(make_record("Grey herons", abstract="They wait.", **match_fields), source="other")
    assert (get_paper(kelp).pages, get_paper(kelp).abstract) == ("12", "")
    assert get_paper(herons).abstract == "They wait."


def test_undo_author_merge_reassigns_later_papers_by_printed_name():
    jon, mary = (get_first_author_id(add_paper(name, [name])) for name in ("Jon Tarn", "Mary Tarn"))
    merge = merge_authors(jon, mary).batch
    hers, his = (
        add_paper("Hers", [make_contributor("Mary Tarn", ORCIDS[0])]),
        add_paper("His", ["Jon Tarn"]),
    )
    chosen = add_paper("Chosen", ["Mary Tarn"])
    edit_paper(chosen.pk, {"authors": [{"id": jon, "affiliation": "Checked"}]})
    before = take_snapshot()
    undone = undo_batch(merge.pk).batch
    assert list(map(get_first_author_id, (hers, his, chosen))) == [mary, jon, jon]
    assert [row.value for row in get_author("Mary Tarn").identifiers.all()] == ORCIDS[:1]
    assert not get_author("Jon Tarn").identifiers.exists()
    undo_batch(undone.pk)
    assert take_snapshot() == before


def test_undo_author_merge_reassigns_later_papers_by_orcid():
    first, second = (
        get_first_author_id(add_paper(orcid, [make_contributor("Wen Tao", orcid)]))
        for orcid in ORCIDS
    )
    merge = merge_authors(first, second).batch
    later = [add_paper(f"Later {orcid}", [make_contributor("Wen Tao", orcid)]) for orcid in ORCIDS]
    undo_batch(merge.pk)
    assert list(map(get_first_author_id, later)) == [first, second]


def test_undo_venue_merge_reassigns_later_papers_by_venue_name():
    fern, tide = (add_paper(name, venue=name).venue_id for name in ("FERN", "TIDE"))
    add_paper("Filled", provider_id="f")
    merge = merge_venues(fern, tide).batch
    load_records(make_record("New", venue="TIDE"), make_record("Own", venue="FERN"))
    load_records(make_record("Filled", venue="TIDE", provider_id="f"))
    undo_batch(merge.pk)
    titles = Paper.objects.filter(venue=tide).values_list("title", flat=True)
    assert set(titles) == {"TIDE", "New", "Filled"}


@pytest.mark.parametrize("edition", [{"year": 2021}, {"venue": "TIDE"}])
def test_undo_paper_merge_is_blocked_by_later_import_with_duplicates_year_or_venue(edition):
    def make_edition(**fields):
        return make_record("Kelp beds", ["Ada Moss"], **{"year": 2019, "venue": "FERN", **fields})

    first, second = (
        outcome.paper_id
        for outcome in load_records(make_edition(), make_edition(**edition)).outcomes
    )
    merge = merge_papers(first, second).batch
    load_records(make_edition(pages="12"), source="second")
    later = load_records(make_edition(abstract="Longer.", **edition), source="third").batch
    assert get_only_conflict(merge).batch_ids == [later.pk]


def test_undo_author_merge_moves_imported_ids_and_aliases_to_duplicate():
    jon = get_first_author_id(add_paper("His", ["Jon Tarn"]))
    mary = get_first_author_id(add_paper("Hers", ["Mary Tarn"], provider_id="h"))
    merge = merge_authors(jon, mary).batch
    load_records(make_record("Hers", [make_contributor("Mary Tarn", ORCIDS[0])], provider_id="h"))
    later = [add_paper("Kelp", [make_contributor("Mary K. Tarn", ORCIDS[0])])]
    later.append(add_paper("Ferns", ["Mary K. Tarn"]))
    assert list(map(get_first_author_id, later)) == [jon, jon]
    undo_batch(merge.pk)
    later.append(add_paper("Next", [make_contributor("M. Tarn", ORCIDS[0])]))
    assert list(map(get_first_author_id, later)) == [mary] * 3
    assert not get_author("Jon Tarn").aliases.exists()


def test_undo_import_succeeds_after_its_paper_was_reassigned():
    jon, mary = (get_first_author_id(add_paper(name, [name])) for name in ("Jon Tarn", "Mary Tarn"))
    before = take_snapshot()
    merge = merge_authors(jon, mary).batch
    imported = load_records(make_record("Hers", ["Mary Tarn"])).batch
    undo_batch(merge.pk)
    undo_batch(imported.pk)
    assert take_snapshot() == before


def test_split_after_merge_moves_alias_to_new_author():
    his, hers = (add_paper(name, [name]) for name in ("Jon Tarn", "Mary Tarn"))
    merge_authors(get_first_author_id(his), get_first_author_id(hers))
    mary = split_author(get_first_author_id(his), [hers.pk]).id
    assert get_first_author_id(add_paper("Next", ["Mary Tarn"])) == mary
