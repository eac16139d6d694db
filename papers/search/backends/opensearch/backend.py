"""The shared backend: OpenSearch, for several hosts.

    NAME.state                        one document, which names the active generation
    NAME.<generation>.<collection>    an alias for each index

A database lock serializes the hosts' writes. Each document's version is the `seq` of the change
that it reflects, so a delayed request cannot overwrite a newer one.
"""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

import msgspec
from django.db import connection

from papers.search.backends.base import IndexState
from papers.search.backends.locks import acquire_database_lock, acquire_file_lock
from papers.search.backends.opensearch.client import Client, IndexNotFound, Overloaded, build_error
from papers.search.backends.opensearch.reader import OpenSearchReader
from papers.search.index.schema import COLLECTIONS, Collection, Document, FieldKind

# Every save and search reads the state first, so this bounds the delay from a hung server.
_STATE_TIMEOUT_SECONDS = 2
_WRITE_TIMEOUT_SECONDS = 120
_MAX_BULK_BYTES = 5_000_000
_MAX_QUERY_TERMS = 50_000
_BULK_FILTER = "took,items.*.status,items.*.error"
# Seconds before each retry after status 429. A save waits for these, so its list is short.
_RETRY_DELAYS = (0.1, 0.2, 0.4, 0.8, 1.6)
_LARGE_JOB_RETRY_DELAYS = (*_RETRY_DELAYS, 3, 6, 12, 24)

_SETTINGS = {
    "number_of_shards": 1,  # Facet counts across shards are estimates.
    "auto_expand_replicas": "0-1",
    "refresh_interval": "-1",
    "max_result_window": 2**31 - 1,
}
_MAPPINGS = {
    FieldKind.TEXT: {"type": "text", "analyzer": "whitespace"},
    FieldKind.WORDS: {"type": "text", "analyzer": "whitespace", "index_options": "docs"},
    FieldKind.NUMBER: {"type": "long"},
    FieldKind.LABEL: {"type": "keyword"},
    FieldKind.KEY: {"type": "long", "doc_values": False},
    FieldKind.FACET: {"type": "long", "index": False},
    FieldKind.SORT_NUMBER: {"type": "long"},
    FieldKind.SORT_TEXT: {"type": "keyword"},
}


class OpenSearchBackend:
    def __init__(self, url: str, data_directory: Path) -> None:
        parts = urlsplit(url)
        path, _, name = parts.path.rstrip("/").rpartition("/")
        self.client = Client(parts._replace(path=path).geturl())
        self.data_directory = data_directory
        # Two catalogues with the same name would keep replacing each other's index.
        name = name or f"catalogue-{crc32(str(connection.settings_dict['NAME']).encode()):08x}"
        self.prefix = re.sub(r"[^a-z0-9_-]", "-", name.lower()).lstrip("-_")

    def lock(self, name: str, timeout: float) -> AbstractContextManager[object]:
        if connection.vendor == "postgresql":
            return acquire_database_lock(name, timeout)
        return acquire_file_lock(self.data_directory, name, timeout)

    def read_state(self) -> IndexState | None:
        path = f"/{self.prefix}.state/_source/state"
        try:
            document = self.client.request("GET", path, timeout=_STATE_TIMEOUT_SECONDS)
            return msgspec.convert(document, IndexState)
        except (IndexNotFound, msgspec.ValidationError):
            return None

    def write_state(self, state: IndexState) -> None:
        self.client.request("PUT", f"/{self.prefix}.state/_doc/state", msgspec.to_builtins(state))

    def _list_indexes(self) -> list[str]:
        return list(self.client.request("GET", f"/{self.prefix}.*/_alias"))

    def create_generation(self, generation: str) -> None:
        if f"{self.prefix}.state" not in self._list_indexes():
            body = {"settings": _SETTINGS, "mappings": {"dynamic": False}}
            self.client.request("PUT", f"/{self.prefix}.state", body)
        for collection in COLLECTIONS:
            alias = f"{self.prefix}.{generation}.{collection.name}"
            fields = {**collection.fields, "version": FieldKind.NUMBER}
            mappings = {
                "dynamic": "strict",
                "_source": {"enabled": False},
                "properties": {name: _MAPPINGS[kind] for name, kind in fields.items()},
            }
            body = {"settings": _SETTINGS, "mappings": mappings, "aliases": {alias: {}}}
            self.client.request("PUT", f"/{alias}.index", body, timeout=_WRITE_TIMEOUT_SECONDS)

    def drop_other_generations(self, generation: str) -> None:
        pattern = re.compile(rf"{self.prefix}\.(?!{generation}\.)[0-9a-f]+\.[a-z]+\.index")
        if outdated := list(filter(pattern.fullmatch, self._list_indexes())):
            with suppress(IndexNotFound):
                self.client.request("DELETE", f"/{','.join(outdated)}")

    def is_intact(self, generation: str) -> bool:
        """OpenSearch verifies its own files, so check only that no index has been deleted."""
        expected = {f"{self.prefix}.{generation}.{c.name}.index" for c in COLLECTIONS}
        return expected <= set(self._list_indexes())

    def open_reader(self, generation: str) -> OpenSearchReader:
        return OpenSearchReader(self.client, f"/{self.prefix}.{generation}")

    def open_writer(self, generation: str, version: int) -> "OpenSearchWriter":
        return OpenSearchWriter(self.client, f"{self.prefix}.{generation}", version)


class OpenSearchWriter:
    """Defers removals until the commit, so an updated document is never temporarily missing."""

    def __init__(self, client: Client, prefix: str, version: int) -> None:
        self.client = client
        self.prefix = prefix
        self.version = version
        self.buffer = bytearray()
        self.removed_ids: dict[Collection, set[int]] = defaultdict(set)
        self.retry_delays: Sequence[float] = _RETRY_DELAYS

    def _enqueue(self, action: str, collection: Collection, pk: int, *source: Document) -> None:
        target = {
            "_index": f"{self.prefix}.{collection.name}",
            "_id": pk,
            "version": self.version,
            "version_type": "external_gte",
        }
        for line in ({action: target}, *source):
            self.buffer += msgspec.json.encode(line) + b"\n"
        if len(self.buffer) > _MAX_BULK_BYTES:
            self.retry_delays = _LARGE_JOB_RETRY_DELAYS
            self._flush()

    def _flush(self) -> None:
        if not self.buffer:
            return
        body, self.buffer = bytes(self.buffer), bytearray()
        # A write to a deleted index would create an empty one. `require_alias` prevents that.
        self._post("/_bulk", body, require_alias="true", filter_path=_BULK_FILTER)

    def _post(self, path: str, body: Any = None, **parameters: str) -> None:
        """Retry after status 429. Versioned writes are idempotent, so all of `body` is resent."""
        for delay in self.retry_delays:
            with suppress(Overloaded):
                return self._post_once(path, body, **parameters)
            time.sleep(delay)
        return self._post_once(path, body, **parameters)

    def _post_once(self, path: str, body: Any, **parameters: str) -> None:
        response = self.client.request("POST", path, body, _WRITE_TIMEOUT_SECONDS, **parameters)
        # `_bulk` lists each action under `items`; `_delete_by_query` lists only `failures`.
        for item in response.get("items", []):
            for result in item.values():
                error = result.get("error")
                if error and error["type"] != "version_conflict_engine_exception":
                    raise build_error(result.get("status"), error.get("reason", ""))
        for failure in response.get("failures", []):
            raise build_error(failure.get("status"), failure)

    def remove(self, collection: Collection, owner_ids: Sequence[int]) -> None:
        self.removed_ids[collection].update(owner_ids)

    def add(self, collection: Collection, document: Document) -> None:
        removed_ids = self.removed_ids[collection]
        if collection.owner_field == "id":
            removed_ids.discard(document["id"])
        self._enqueue("index", collection, document["id"], document | {"version": self.version})

    def commit(self) -> None:
        for collection, owner_ids in self.removed_ids.items():
            for pk in owner_ids if collection.owner_field == "id" else ():
                self._enqueue("delete", collection, pk)
        self._flush()
        for collection, owner_ids in self.removed_ids.items():
            path = f"/{self.prefix}.{collection.name}"
            self._post(f"{path}/_refresh")
            ids = [] if collection.owner_field == "id" else list(owner_ids)
            for start in range(0, len(ids), _MAX_QUERY_TERMS):
                outdated = [
                    {"terms": {collection.owner_field: ids[start : start + _MAX_QUERY_TERMS]}},
                    {"range": {"version": {"lt": self.version}}},
                ]
                body = {"query": {"bool": {"filter": outdated}}, "conflicts": "proceed"}
                self._post(f"{path}/_delete_by_query", body, refresh="true")

    def close(self) -> None:
        self.buffer.clear()
