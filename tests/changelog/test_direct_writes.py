"""Direct ORM writes keep denormalized columns, counts and the change log correct."""

import io

import pytest
from django.core.management import call_command
from django.db import IntegrityError

from papers.changelog.recomputation import find_stale_entities, recompute_all
from papers.models import Author, Authorship, Change, Chunk, Paper, Venue
from tests.support.factories import add_paper

pytestmark = pytest.mark.usefixtures("catalogue")


def get_public_events(entity_type):
    return list(
        Change.objects.filter(type=entity_type).order_by("seq").values_list("announced", flat=True)
    )


def test_orm_create_updates_denormalized_columns_counts_and_log():
    author = Author.objects.create(given="Ada", family="Moss")
    paper = Paper.objects.create(title="Moss", year=2020, venue=Venue.objects.create(name="FERN"))
    Authorship.objects.create(paper=paper, author=author, position=0)
    Chunk.objects.create(paper=paper, index=0, text="Moss grows.", start_char=0, end_char=11)
    paper.refresh_from_db()
    assert (paper.byline, paper.has_full_text) == ([[author.pk, "Ada Moss"]], True)
    assert (paper.venue.slug, paper.venue.paper_count) == ("fern", 1)
    assert Author.objects.public().get().paper_count == 1
    assert get_public_events("paper") == ["created", "updated", "updated"]
    assert add_paper("Ferns", ["Ada Moss"], venue="FERN").byline == paper.byline
    assert Venue.objects.get().paper_count == 2


def test_orm_save_and_delete_update_counts_and_never_reuse_an_id():
    paper = add_paper("Moss", ["Ada Moss"], venue="FERN", text=["Moss grows."])
    paper.venue = Venue.objects.create(name="REEF")
    paper.save()
    assert [venue.name for venue in Venue.objects.public()] == ["REEF"]
    deleted_id = paper.pk
    paper.delete()
    assert get_public_events("paper") == ["created", "updated", "deleted"]
    assert get_public_events("author") == ["created", "deleted"]
    assert not Venue.objects.public().exists()
    assert add_paper("Tides").pk > deleted_id
    assert Paper.objects.create(title="Reefs").pk > deleted_id + 1


def test_loaddata_of_dumpdata_leaves_no_stale_entity(tmp_path):
    paper = add_paper("Moss", ["Ada Moss"], venue="FERN", text=["Moss grows."])
    dump = tmp_path / "dump.json"
    call_command("dumpdata", "papers", output=str(dump), verbosity=0)
    call_command("flush", interactive=False)
    call_command("loaddata", dump, stdout=io.StringIO())
    assert Paper.objects.get().byline == paper.byline
    assert not list(find_stale_entities())
    assert add_paper("Tides", ["Ada Moss"]).byline == paper.byline


def test_recompute_all_repairs_queryset_update():
    add_paper("Moss", ["Ada Moss"])
    Paper.objects.update(title="Ferns", status="hidden")
    assert recompute_all() == 2
    assert (Paper.objects.get().title_key, Author.objects.get().paper_count) == ("ferns", 0)


@pytest.mark.parametrize(
    "values", [{"title": ""}, {"month": 13}, {"year": None, "month": 1}, {"status": "merged"}]
)
def test_constraints_reject_invalid_values(values):
    add_paper("Moss", year=2020)
    with pytest.raises(IntegrityError):
        Paper.objects.update(**values)
