"""Finds the stored paper, authors and venue that a record refers to."""

from papers.changelog.unit_of_work import UnitOfWork
from papers.importers.incoming_record import IncomingRecord
from papers.importers.resolvers.authors import AuthorResolver
from papers.importers.resolvers.papers import PaperResolver
from papers.importers.resolvers.venues import VenueResolver


class Resolvers:
    def __init__(self, unit_of_work: UnitOfWork) -> None:
        self.unit_of_work = unit_of_work
        self.venues = VenueResolver(unit_of_work)
        self.authors = AuthorResolver(unit_of_work)
        self.papers = PaperResolver(unit_of_work, self.venues)

    def prepare(self, incoming_records: list[IncomingRecord], known_ids: list[int]) -> None:
        self.papers.prepare(incoming_records, known_ids)
        self.authors.prepare(incoming.record for incoming in incoming_records)
