"""Seeded random histories of imports, edits, merges, splits and undos.

Names, titles and identifiers come from small pools, so that operations often conflict.
"""

import random
from collections import Counter
from copy import deepcopy
from typing import NamedTuple
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError

from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor, Identifier, Link, Review
from papers.changelog.diff import describe_changes
from papers.changelog.registry import ENTITY_SPECS
from papers.models import Author, Authorship, Batch, Change, Paper, Venue
from papers.search.index.maintenance import find_index_differences
from papers.search.service import iter_paper_ids
from papers.search.types import SearchRequest
from papers.services import authors, chunks, papers, venues
from papers.services.merge import PAPER_CHOICES
from papers.services.private_rename import rename_privately
from papers.services.split import split_author
from papers.services.versions import link_versions, unlink_versions
from papers.undo import (
    UndoBlocked,
    can_undo_partly,
    preview,
    preview_undo,
    restore_entity,
    undo_batch,
)
from tests.support.factories import load_records, make_record
from tests.support.states import set_import_batch_size, take_snapshot

WORDS = ["kelp", "heron", "basalt", "lichen", "tundra", "quartz"]
NAMES = ["Ada Moss", "A. Moss", "Wen Tao", "Soler Brines, Nuria", "Nuria Soler Brines", "Ivo Renn"]
ORCIDS = ["0000-0002-1825-0097", "0000-0001-5109-3700", "0000-0002-1694-233X"]
VENUES = ["FERN", "MOSS", "Tidal Letters", "arXiv"]
IDENTIFIERS = [("doi", f"10.5555/{n}") for n in range(5)] + [("arxiv", "2101.00001")]
MODELS = {"paper": Paper, "author": Author, "venue": Venue}


class Step(NamedTuple):
    batch_id: int
    before: set
    imported: dict  # The records whose re-import changed nothing before this step.


class History:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.steps = []
        self.imported = {}
        self.snapshot = take_snapshot()
        self.hidden_by = {}
        self.operation_counts = Counter()

    def sample(self, pool, max_count):
        return self.random.sample(pool, self.random.randint(0, min(max_count, len(pool))))

    def choose_either(self, value, otherwise=None):
        return self.random.choice([value, otherwise])

    def get_ids(self, model):
        return list(model.objects.order_by("pk").values_list("pk", flat=True))

    def choose_id(self, model):
        return self.random.choice(self.get_ids(model) or [1])

    def make_title(self):
        return "On " + " and ".join(self.random.sample(WORDS[:4], 2))

    def make_date(self):
        return dict(
            zip(
                ("year", "month", "day"),
                self.random.choice([(None,) * 3, (2020, 2, 29), (2021, None, None), (2020, 3, 31)]),
                strict=True,
            )
        )

    def make_random_record(self, key):
        choose = self.random.choice
        contributors = [
            Contributor(parse_name(name), ids=choose([{}, {}, {"orcid": choose(ORCIDS)}]))
            for name in self.sample(NAMES, 3)
        ]
        return make_record(
            self.make_title(),
            contributors,
            venue=self.choose_either(choose(VENUES)),
            text=self.sample(WORDS, 2),
            abstract=self.choose_either(choose(WORDS), ""),
            keywords=self.sample(WORDS, 2),
            editors=[parse_name(name) for name in self.sample(NAMES, 1)],
            identifiers=[Identifier(*pair) for pair in self.sample(IDENTIFIERS, 2)],
            links=[Link("code", f"https://example.org/{word}") for word in self.sample(WORDS, 1)],
            reviews=[Review(key=word, text=self.make_title()) for word in self.sample(WORDS, 1)],
            provider_id=key,
            **self.make_date(),
        )

    def import_file(self):
        source = self.random.choice(["first", "second"])
        records = [self.make_random_record(key) for key in self.random.sample("abcdef", 3)]
        batch = load_records(*deepcopy(records), source=source).batch
        self.imported = self.imported | {(source, record.provider_id): record for record in records}
        return batch

    def make_values(self):
        values = {
            "title": self.make_title(),
            "abstract": self.choose_either(self.random.choice(WORDS), ""),
            "venue": self.choose_either(self.random.choice(VENUES)),
            "authors": self.choose_either(
                self.sample(NAMES, 2), [{"id": pk} for pk in self.sample(self.get_ids(Author), 3)]
            ),
            "identifiers": [{"scheme": s, "value": v} for s, v in self.sample(IDENTIFIERS, 2)],
            "keywords": self.sample(WORDS, 2),
            "chunks": [{"text": word} for word in self.sample(WORDS, 2)],
            **{
                flag: self.choose_either(True, False)
                for flag in ("hidden", "text_hidden", "retracted")
            },
            **self.make_date(),
        }
        return {name: values[name] for name in self.random.sample(list(values), 2)}

    def create_paper(self):
        return papers.create_paper({"title": self.make_title(), **self.make_values()}).batch

    def edit_paper(self):
        return papers.edit_paper(self.choose_id(Paper), self.make_values()).batch

    def edit_papers(self):
        values = {"add_keywords": self.sample(WORDS, 1), "hidden": self.choose_either(True, False)}
        values |= self.choose_either({"venue": self.random.choice(VENUES), "year": 2020}, {})
        ids = self.sample(self.get_ids(Paper), 3)
        batch = papers.edit_papers(ids, values).batch
        if batch and values["hidden"]:
            self.hidden_by[batch.pk] = ids
        return batch

    def edit_chunk(self):
        return chunks.edit_chunk(self.choose_id(Paper), 0, {"text": self.make_title()}).batch

    def reset_to_source(self):
        fields = ["title", "abstract", "authors", "venue", "year", "identifiers", "keywords"]
        return papers.edit_paper(self.choose_id(Paper), {}, hand_back=self.sample(fields, 7)).batch

    def edit_author(self):
        values = [{"name": self.random.choice(NAMES)}, {"orcid": self.random.choice(ORCIDS)}]
        return authors.edit_author(self.choose_id(Author), self.random.choice(values)).batch

    def rename_author(self):
        name = self.random.choice(["Tia Venn", "Kit Ashby"])
        return rename_privately(self.choose_id(Author), {"name": name}).batch

    def edit_venue(self):
        values = {
            self.random.choice(["name", "slug"]): self.random.choice(["fern", "moss", "tide"])
        }
        return venues.edit_venue(self.choose_id(Venue), values).batch

    def delete_entity(self):
        operation, model = self.random.choice(
            [
                (papers.delete_paper, Paper),
                (authors.delete_author, Author),
                (venues.delete_venue, Venue),
            ]
        )
        return operation(self.choose_id(model)).batch

    def restore_paper(self):
        deleted = Paper.all_objects.filter(status="deleted").order_by("pk").first()
        batch = restore_entity("paper", deleted.pk if deleted else 1).batch
        self.imported = {}  # Imports skipped the paper while it was deleted.
        return batch

    def merge_entities(self):
        entity_type, model = self.random.choice(list(MODELS.items()))
        options = {"take": self.sample(PAPER_CHOICES, 3)} if entity_type == "paper" else {}
        return (
            ENTITY_SPECS[entity_type]
            .merge(self.choose_id(model), self.choose_id(model), **options)
            .batch
        )

    def split_author(self):
        author_id = self.choose_id(Author)
        own = Paper.objects.filter(authors=author_id).order_by("pk").values_list("pk", flat=True)
        return split_author(
            author_id, list(own)[:1], self.choose_either(self.choose_id(Author))
        ).batch

    def toggle_link(self):
        operation = self.random.choice([link_versions, unlink_versions])
        return operation(self.choose_id(Paper), self.choose_id(Paper)).batch

    def undo_earlier_batch(self):
        recent = Batch.objects.filter(pk__in=[step.batch_id for step in self.steps[-8:]])
        if not (batches := list(recent.filter(undone_by=None).order_by("pk"))):
            return None
        batch = self.random.choice(batches)
        expected_conflicts, is_complete = preview_undo(batch.pk)
        assert is_complete
        with patch.object(preview, "MAX_PREVIEW_SIZE", 2):
            assert {conflict[:2] for conflict in preview_undo(batch.pk).conflicts} <= {
                conflict[:2] for conflict in expected_conflicts
            }
        partly = can_undo_partly(batch) and self.choose_either(True, False)
        if expected_conflicts and not partly:
            with pytest.raises(UndoBlocked) as blocked:
                undo_batch(batch.pk)
            assert blocked.value.conflicts == expected_conflicts
            return None
        later = Batch.objects.filter(pk__in=self.hidden_by, pk__gt=batch.pk, undone_by=None)
        required_ids = {paper_id for hiding in later for paper_id in self.hidden_by[hiding.pk]}
        hidden = list(Paper.objects.filter(pk__in=required_ids, status="hidden").values_list("pk"))
        result = undo_batch(batch.pk, partly)
        assert not Paper.objects.public().filter(pk__in=[row[0] for row in hidden])
        assert result.conflicts == expected_conflicts
        self.check_later_edits_kept(batch, result.batch)
        self.imported = {}
        return result.batch

    def check_later_edits_kept(self, undone, undo):
        """A value that an undo replaces must be one that the undone batch wrote."""
        for change in undo.changes.filter(type="paper", action="updated"):
            own = undone.changes.filter(type="paper", entry_id=change.entry_id)
            for field in change.before.keys() & {"title", "abstract", "status", "retracted"}:
                assert change.before[field] in [(row.after or {}).get(field) for row in own]

    def run_random_operation(self):
        frequent = [self.import_file, self.edit_paper, self.merge_entities, self.undo_earlier_batch]
        others = [
            self.create_paper,
            self.edit_papers,
            self.edit_chunk,
            self.reset_to_source,
            self.edit_author,
        ]
        others += [
            self.rename_author,
            self.edit_venue,
            self.delete_entity,
            self.restore_paper,
            self.split_author,
            self.toggle_link,
        ]
        operation = self.random.choice(frequent * 4 + others) if self.steps else self.import_file
        before, imported = self.snapshot, self.imported
        try:
            batch = operation()
        except ValidationError as error:
            print(operation.__name__, "rejected:", error.messages)
            batch = None
        self.snapshot = take_snapshot()
        if batch and batch.changes.exists():
            print(operation.__name__, batch.pk, batch)
            self.steps.append(Step(batch.pk, before, imported))
            self.operation_counts[operation.__name__] += 1
        else:
            assert self.snapshot == before

    def undo_last_batch(self):
        step = self.steps.pop()
        print("undo", step.batch_id)
        batch = undo_batch(step.batch_id).batch
        assert take_snapshot() == step.before
        if self.random.random() < 0.2:
            batch = undo_batch(batch.pk).batch
            assert take_snapshot() == self.snapshot
            undo_batch(batch.pk)
            assert take_snapshot() == step.before
        self.snapshot, self.imported = step.before, step.imported

    def check_reimport(self):
        for source in ("first", "second"):
            records = [record for key, record in self.imported.items() if key[0] == source]
            report = load_records(*deepcopy(records), source=source)
            assert report.counts["unchanged"] == len(records)
        assert take_snapshot() == self.snapshot

    def check_search(self):
        assert find_index_differences() == []
        public = list(Paper.objects.public().order_by("pk"))
        word, author_id = self.random.choice(WORDS[:4]), self.choose_id(Author)
        for request, matches in [
            (SearchRequest(f"title:{word}", ordering="id"), lambda paper: word in paper.title),
            (
                SearchRequest(authors=(author_id,), ordering="id"),
                lambda paper: author_id in dict(paper.byline),
            ),
        ]:
            assert list(iter_paper_ids(request)) == [paper.pk for paper in public if matches(paper)]


def check_invariants():
    for model in MODELS.values():
        assert not model.all_objects.filter(merged_into__status="merged")
    for model in (Author, Venue):
        for entity in model.all_objects.all():
            statuses = [paper.status for paper in entity.papers.all()]
            assert entity.paper_count == statuses.count("public")
            assert entity.status != "merged" or not statuses
            assert entity.status != "deleted" or set(statuses) <= {"deleted", "merged"}
    merged = Paper.all_objects.filter(status="merged")
    for relation in ("sources", "identifiers", "version_links", "version_backlinks"):
        assert not merged.exclude(**{relation: None})
    for row in Authorship.objects.filter(author__aliases__private=True):
        assert str(row) not in row.author.aliases.filter(private=True).values_list(
            "name", flat=True
        )


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(1, 12), 201])
def test_random_history_preserves_invariants_and_is_fully_undoable(catalogue, monkeypatch, seed):
    if seed % 2:  # An import of many transactions.
        set_import_batch_size(monkeypatch, 5)
    if seed % 4 == 3:  # An undo of many transactions.
        monkeypatch.setattr("papers.undo.runner.MAX_ATOMIC_CHANGES", 1)
    history = History(seed)
    for number in range(1, 41):
        history.run_random_operation()
        if history.steps and history.random.random() < 0.15:
            history.undo_last_batch()
        check_invariants()
        if number % 5 == 0:
            history.check_reimport()
            history.check_search()
    assert history.operation_counts.total() > 15
    assert len(describe_changes(Change.objects.all())) == Change.objects.count()

    while history.steps:
        history.undo_last_batch()
    history.check_search()
    assert take_snapshot() == set()
