"""The embedded backend: tantivy, inside the data directory.

index/state.json                  names the active generation
index/<generation>/<collection>/  one tantivy index each, since BM25 statistics are per index
"""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
import tantivy

from papers.search.backends.base import IndexState
from papers.search.backends.locks import acquire_file_lock
from papers.search.backends.tantivy import reader
from papers.search.backends.tantivy.integrity import has_valid_checksum, list_segment_files
from papers.search.backends.tantivy.reader import SORT_TOKENIZER, TIE_BREAKER, convert_errors
from papers.search.exceptions import InvalidIndexError
from papers.search.index.schema import COLLECTIONS, Collection, Document, FieldKind

_WRITER_HEAP_BYTES = 50_000_000


class TantivyBackend:
    def __init__(self, data_directory: Path) -> None:
        self.directory = data_directory / "index"
        self.state_file = self.directory / "state.json"

    def lock(self, name: str, timeout: float) -> AbstractContextManager[object]:
        return acquire_file_lock(self.directory.parent, name, timeout)

    def read_state(self) -> IndexState | None:
        try:
            with open(self.state_file, "rb", buffering=0) as file:
                return msgspec.json.decode(file.read(), type=IndexState)
        except (OSError, ValueError):
            return None

    def write_state(self, state: IndexState) -> None:
        # This follows the commit. After a crash between the two, some changes are indexed twice.
        with convert_errors:
            temporary_file = self.state_file.with_suffix(".new")
            temporary_file.write_bytes(msgspec.json.encode(state))
            temporary_file.replace(self.state_file)

    def create_generation(self, generation: str) -> None:
        with convert_errors:
            self.directory.mkdir(mode=0o700, exist_ok=True)  # It contains hidden papers' words.
            for collection in COLLECTIONS:
                directory = self.directory / generation / collection.name
                directory.mkdir(parents=True)
                tantivy.Index(_build_schema(collection), str(directory))

    def drop_other_generations(self, generation: str) -> None:
        for path in self.directory.glob("*/"):
            if path.name != generation:
                shutil.rmtree(path, ignore_errors=True)

    def is_intact(self, generation: str) -> bool:
        with suppress(InvalidIndexError), convert_errors:
            for collection in COLLECTIONS:
                directory = self.directory / generation / collection.name
                if not all(map(has_valid_checksum, list_segment_files(directory))):
                    return False
                tantivy.Index.open(str(directory)).searcher()
            return True
        return False

    def open_reader(self, generation: str) -> reader.TantivyReader:
        return reader.TantivyReader(self.directory / generation)

    def open_writer(self, generation: str, version: int) -> "TantivyWriter":
        return TantivyWriter(self.directory / generation)


class TantivyWriter:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.writers: dict[Collection, tuple[tantivy.IndexWriter, tantivy.Schema]] = {}

    def _open(self, collection: Collection) -> tuple[tantivy.IndexWriter, tantivy.Schema]:
        if collection not in self.writers:
            index = tantivy.Index.open(str(self.directory / collection.name))
            index.config_reader("manual")
            no_terms = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
            no_terms = no_terms.filter(tantivy.Filter.remove_long(0))
            index.register_tokenizer(SORT_TOKENIZER, no_terms.build())
            index.register_fast_field_tokenizer(SORT_TOKENIZER, reader.RAW_ANALYZER)
            writer = index.writer(_WRITER_HEAP_BYTES, 1)
            # The files of a killed writer would prevent new files with the same names.
            writer.garbage_collect_files()
            self.writers[collection] = writer, index.schema
        return self.writers[collection]

    def remove(self, collection: Collection, owner_ids: Sequence[int]) -> None:
        with convert_errors:
            if collection in self.writers or list_segment_files(self.directory / collection.name):
                writer, schema = self._open(collection)
                query = tantivy.Query.term_set_query(schema, collection.owner_field, owner_ids)
                writer.delete_documents_by_query(query)

    def add(self, collection: Collection, document: Document) -> None:
        with convert_errors:
            writer, schema = self._open(collection)
            document[TIE_BREAKER] = document["id"] * 1e-9
            writer.add_document(tantivy.Document.from_dict(document, schema))

    def commit(self) -> None:
        with convert_errors:
            for writer, _ in self.writers.values():
                writer.commit()

    def close(self) -> None:
        # Dropping a writer would cancel its merges, and segments would accumulate.
        while self.writers:
            with suppress(InvalidIndexError), convert_errors:
                self.writers.popitem()[1][0].wait_merging_threads()


def _build_schema(collection: Collection) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_float_field(TIE_BREAKER, fast=True)
    for name, kind in collection.fields.items():
        if kind in (FieldKind.TEXT, FieldKind.WORDS):
            option = "position" if kind is FieldKind.TEXT else "basic"
            builder.add_text_field(name, tokenizer_name="whitespace", index_option=option)
        elif kind in (FieldKind.LABEL, FieldKind.SORT_TEXT):
            tokenizer = "raw" if kind is FieldKind.LABEL else SORT_TOKENIZER
            builder.add_text_field(name, fast=True, tokenizer_name=tokenizer, index_option="basic")
        elif kind is FieldKind.FACET:
            builder.add_unsigned_field(name, fast=True)
        else:  # Signed, since deleting by an unsigned term has no effect.
            builder.add_integer_field(
                name, indexed=kind is not FieldKind.SORT_NUMBER, fast=kind is not FieldKind.KEY
            )
    return builder.build()
