"""The visibility rule for one entity agrees with `public()`."""

import pytest
from django.http import Http404

from papers.exceptions import EntityGone, EntityMerged
from papers.models import Author, Paper, Venue
from papers.selectors.entities import get_public_row
from papers.services.merge import merge_papers, merge_venues
from papers.services.papers import delete_paper, edit_paper
from papers.undo import undo_batch
from tests.support.factories import add_paper, load_records, make_record

pytestmark = pytest.mark.django_db


def test_hidden_paper_and_its_author_are_not_found_and_not_in_public():
    public, hidden = add_paper("Kelp", venue="FERN"), add_paper("Moss", ["Ada Moss"], venue="FERN")
    edit_paper(hidden.pk, {"hidden": True})
    author_id = Author.objects.get().pk
    for model, key in [(Paper, hidden.pk), (Author, author_id), (Paper, hidden.pk + 1)]:
        with pytest.raises(Http404):
            get_public_row(model, key)
    assert get_public_row(Author, author_id, ["name"], include_empty=True)["name"] == "Ada Moss"
    assert list(public.venue.papers.public()) == [public]
    assert list(Paper.objects.filter(venue=public.venue).public()) == [public]
    assert not Author.all_objects.all().public()


def test_deleted_or_removed_paper_is_gone():
    deleted_id = delete_paper(add_paper("Kelp").pk).id
    report = load_records(make_record("Moss"))
    undo_batch(report.batch.pk)
    for paper_id in (deleted_id, report.outcomes[0].paper_id):
        with pytest.raises(EntityGone):
            get_public_row(Paper, paper_id)


def test_merged_entity_names_its_survivor_only_while_that_is_public():
    survivor, duplicate = add_paper("Kelp", venue="FERN"), add_paper("Moss", venue="TIDE")
    merge_venues(survivor.venue_id, duplicate.venue_id)
    merge_papers(survivor.pk, duplicate.pk)
    with pytest.raises(EntityMerged) as merged:
        get_public_row(Venue, "tide", key_column="slug")
    assert merged.value.survivor_key == "fern"
    edit_paper(survivor.pk, {"hidden": True})
    with pytest.raises(Http404):
        get_public_row(Paper, duplicate.pk)
