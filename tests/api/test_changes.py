import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import connection, transaction

from papers.changelog.registry import ENTITY_SPECS
from papers.db.locks import acquire_write_lock
from papers.models import Author, Batch, Change, Chunk, Paper, Venue
from papers.services.authors import edit_author
from papers.services.merge import merge_papers
from papers.services.papers import delete_paper, edit_paper
from papers.services.private_rename import rename_privately
from papers.services.split import split_author
from papers.services.venues import edit_venue
from papers.undo import undo_batch
from tests.support.factories import add_paper, load_records, make_record

MODELS = {"paper": Paper, "author": Author, "venue": Venue}


def collect_changes(api, operation):
    since = api.read("changes/")["latest"]
    operation()
    return [
        (change["type"], change["id"], change["action"], change["merged_into"])
        for change in api.get_all_results(f"changes/?since={since}&page_size=1")
    ]


def test_feed_reports_merges_renames_and_visibility_changes(api, tides):
    duplicate = add_paper("Twin", ["Ada Van Moss", "Ivo Renn"], venue="FERN")
    ivo, paper = tides.byline[1][0], ("paper", tides.pk)
    assert ("paper", duplicate.pk, "merged", tides.pk) in collect_changes(
        api, lambda: merge_papers(tides.pk, duplicate.pk)
    )
    assert collect_changes(api, lambda: edit_author(ivo, {"name": "Ivo Fell"})) == [
        ("author", ivo, "updated", None),
        (*paper, "updated", None),
    ]
    renamed = collect_changes(api, lambda: edit_venue(tides.venue_id, {"name": "Fern"}))
    assert renamed == [("venue", tides.venue_id, "updated", None), (*paper, "updated", None)]

    def edit(**values):
        return collect_changes(api, lambda: edit_paper(tides.pk, values))

    assert edit(hidden=True)[-1] == (*paper, "deleted", None)
    assert edit(title="Secret") == []
    assert edit(hidden=False)[-1] == (*paper, "created", None)


def test_feed_counts_and_links_skip_unannounced_changes(api, tides):
    for number in range(8):
        edit_paper(tides.pk, {"hidden": number % 4 > 0, "volume": str(number)})
    announced = list(
        Change.objects.exclude(announced="").order_by("seq").values_list("seq", flat=True)
    )
    pages = list(api.iter_pages("changes/?page_size=3"))
    assert [change["seq"] for page in pages for change in page["results"]] == announced
    assert [page["count"] for page in pages] == list(range(len(announced), 0, -3))
    assert api.read(pages[-1]["previous"])["results"] == pages[-2]["results"]
    assert api.read("changes/?since=987654")["count"] == 0


class Mirror:
    """A replica that is updated only from the feed and the entities that it names."""

    def __init__(self, api):
        self.api, self.seqs, self.entities = api, [0], {}

    def sync(self):
        changes = self.api.get_all_results(f"changes/?since={self.seqs[-1]}&page_size=25")
        for key, action in {(item["type"], item["id"]): item["action"] for item in changes}.items():
            self.entities.pop(key, None)
            if action in ("created", "updated") and (entity := fetch_entity(self.api, *key)):
                self.entities[key] = entity
        self.seqs += [change["seq"] for change in changes]


def fetch_entity(api, entity_type, entity_id):
    response = api.get(f"{entity_type}s/{entity_id}/")
    if response.status_code != 200:
        return None  # A later change will report its deletion or merge.
    entity = response.json()
    entity.pop("paper_count", None)
    if entity.get("has_full_text"):
        chunks = api.get(f"papers/{entity_id}/chunks/").json().get("results", [])
        entity["text"] = [chunk["text"] for chunk in chunks]
    return entity


def run_random_operation(generator):
    def make_word():
        return "".join(generator.choices("abcdefgh", k=2)).capitalize() + "ton"

    def choose_id(model):
        return generator.choice(model.objects.values_list("pk", flat=True))

    def iter_records():
        for _ in range(3):
            authors = [f"Ada {make_word()}", f"Ivo {make_word()}"]
            text = [make_word()] * generator.randrange(2)
            yield make_record(f"On {make_word()}", authors, make_word(), text, year=2020)

    def save_directly():
        with transaction.atomic():
            acquire_write_lock()
            paper = Paper.all_objects.get(pk=choose_id(Paper))
            paper.volume = make_word()
            paper.save()

    def split_random_author():
        author = Author.objects.get(pk=choose_id(Author))
        split_author(
            author.pk, [paper.pk for paper in author.papers.all()[:1]], name=f"Wen {make_word()}"
        )

    def merge_random_pair():
        spec.merge(choose_id(spec.model), choose_id(spec.model))

    spec = ENTITY_SPECS[generator.choice(list(MODELS))]
    operations = [
        lambda: load_records(*iter_records(), source=make_word()),
        lambda: edit_paper(
            choose_id(Paper), {"title": make_word(), "authors": [f"Ada {make_word()}"]}
        ),
        lambda: edit_paper(
            choose_id(Paper), {"venue": make_word(), "chunks": [{"text": make_word()}]}
        ),
        lambda: edit_paper(choose_id(Paper), {"hidden": generator.random() < 0.6}),
        lambda: edit_paper(choose_id(Paper), {"text_hidden": generator.random() < 0.6}),
        lambda: delete_paper(choose_id(Paper)),
        lambda: edit_author(choose_id(Author), {"name": f"Tia {make_word()}"}),
        lambda: rename_privately(choose_id(Author), {"name": f"Una {make_word()}"}),
        lambda: edit_venue(choose_id(Venue), {"name": make_word(), "slug": make_word()}),
        merge_random_pair,
        merge_random_pair,
        lambda: undo_batch(Batch.objects.latest("pk").pk),
        save_directly,
        split_random_author,
    ]
    # A concurrent writer may have deleted or merged the chosen entity.
    with suppress(ValidationError, ObjectDoesNotExist):
        generator.choice(operations)()


def run_random_operations(seed, operation_count):
    generator = random.Random(seed)
    try:
        for _ in range(operation_count):
            run_random_operation(generator)
    finally:
        connection.close()


@pytest.mark.slow
def test_mirror_equals_database_after_concurrent_writes(api):
    load_records(
        *(make_record(f"Seed {n}", [f"Kim Ode{'e' * n}"], f"V{'v' * n}") for n in range(12))
    )
    mirror = Mirror(api)
    with ThreadPoolExecutor(3) as threads:
        writers = [threads.submit(run_random_operations, seed, 100) for seed in range(3)]
        while wait(writers, timeout=0.05).not_done:
            mirror.sync()
        for writer in writers:
            writer.result()
    mirror.sync()

    feed = Change.objects.exclude(announced="").order_by("seq")
    assert mirror.seqs[1:] == [change.seq for change in feed]
    public = {
        (entity_type, row.pk): row
        for entity_type, model in MODELS.items()
        for row in model.objects.public()
    }
    assert mirror.entities == {key: fetch_entity(api, *key) for key in public}
    papers = [
        entity for (entity_type, _), entity in mirror.entities.items() if entity_type == "paper"
    ]
    assert {(p["id"], p["title"]) for p in papers} == {
        *Paper.objects.public().values_list("pk", "title")
    }
    assert sum(len(paper.get("text", ())) for paper in papers) == Chunk.objects.public().count()
    counts = Counter(author["id"] for paper in papers for author in paper["authors"])
    assert counts == {
        author["id"]: author["paper_count"] for author in api.get_all_results("authors/")
    }
    announced = set(Change.objects.values_list("announced", flat=True))
    assert announced >= {"created", "updated", "merged", "deleted"}
