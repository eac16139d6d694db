"""The unit of work of a dry run, which saves changed entities to a temporary file."""

import os
import pickle
from collections.abc import Iterable
from typing import IO

from papers.changelog.registry import AUTHOR, PAPER, EntitySpec
from papers.changelog.tracking import IdentityMap, TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork


class _SpillingIdentityMap(IdentityMap):
    def __init__(self, spec: EntitySpec, spill_file: IO[bytes]) -> None:
        super().__init__(spec)
        self.spill_file = spill_file
        self.offsets: dict[int, int] = {}

    def spill(self) -> None:
        self.spill_file.seek(0, os.SEEK_END)
        for entity in self.get_dirty():
            self.offsets[entity.id] = self.spill_file.tell()
            pickle.dump((entity.values, entity.original_values, entity.is_new), self.spill_file)
        self.loaded.clear()

    def load(self, ids: Iterable[int], *relations: str) -> list[TrackedEntity]:
        ids = list(ids)
        for entity_id in ids:
            if entity_id in self.offsets and entity_id not in self.loaded:
                self.spill_file.seek(self.offsets.pop(entity_id))
                values, original_values, is_new = pickle.load(self.spill_file)
                self.loaded[entity_id] = TrackedEntity(self.spec, entity_id, values, is_new=is_new)
                self.loaded[entity_id].original_values = original_values
        return super().load(ids, *relations)


class DryRunUnitOfWork(UnitOfWork):
    def __init__(self, spill_file: IO[bytes]) -> None:
        self.maps = {spec: _SpillingIdentityMap(spec, spill_file) for spec in (PAPER, AUTHOR)}
        super().__init__()

    def create_identity_map(self, spec: EntitySpec) -> IdentityMap:
        return self.maps.get(spec) or super().create_identity_map(spec)

    def save(self) -> None:
        for identity_map in self.maps.values():
            identity_map.spill()
