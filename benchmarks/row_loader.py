"""A naive loader: `update_or_create`, row by row, into the same models.

    python -m benchmarks.row_loader FILE…

It has every advantage: one transaction, no change log, no index, and matching by exact key.
It prints how many papers it loaded a second.
"""

import sys
import time
from pathlib import Path

import django


def load_papers(paths: list[Path]) -> int:
    from papers.bibliography.record import Record
    from papers.formats.base import ReadOptions
    from papers.formats.registry import read_file
    from papers.models import Author, Authorship, Identifier, Paper, Venue

    count = 0
    for record in (item for path in paths for item in read_file(path, ReadOptions())):
        if not isinstance(record, Record):
            continue
        count += 1
        venue = None
        if record.venue:
            venue, _ = Venue.objects.get_or_create(
                slug=record.venue.slug, defaults={"name": record.venue.name}
            )
        fields = ("title", "abstract", "kind", "year", "container", "pages", "publisher")
        paper, _ = Paper.objects.update_or_create(
            cite_key=record.provider_id,
            defaults={"venue": venue, **{field: getattr(record, field) for field in fields}},
        )
        for identifier in record.identifiers:
            Identifier.objects.update_or_create(
                scheme=identifier.scheme, value=identifier.value, defaults={"paper": paper}
            )
        for position, person in enumerate(record.authors):
            parts = {"given": person.name.given, "family": person.name.family}
            author, _ = Author.objects.get_or_create(
                name_key=str(person.name).lower(), defaults={"name": str(person.name), **parts}
            )
            Authorship.objects.update_or_create(
                paper=paper, author=author, defaults={"position": position, **parts}
            )
    return count


if __name__ == "__main__":
    django.setup()
    from django.db import models, transaction

    from papers.models.base import ChangeLoggedModel

    for signal in (models.signals.pre_save, models.signals.post_save):
        signal.receivers.clear()
    del ChangeLoggedModel.save
    started = time.perf_counter()
    with transaction.atomic():
        loaded = load_papers([Path(argument) for argument in sys.argv[1:]])
    print(loaded / (time.perf_counter() - started))
