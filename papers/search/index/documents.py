"""Converts database rows to index documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from papers.bibliography.match_keys import compute_hash64, make_title_key
from papers.db.bulk import Row, iter_batches, select_dicts, select_rows
from papers.models import Author, AuthorAlias, Chunk, Paper, Status, Venue, VenueAlias
from papers.models.base import LIVE
from papers.search.analysis import join_stems, make_label_key, split_words_and_compounds
from papers.search.index.schema import CHUNKS, MIN_PROLIFIC_PAPERS, PAPERS, Collection, Document

PAPER_COLUMNS = (
    *("id", "status", "revision", "title", "title_key", "abstract", "byline", "keywords"),
    *("venue_id", "container", "year", "month", "kind", "decision", "citation_count"),
    *("has_full_text", "has_pdf", "links", "cite_key"),
)
_CHUNK_COLUMNS = ("paper_id", "id", "index", "section", "text")
_ID_BITS = 40
_MAX_SORT_VALUE = 2 ** (63 - _ID_BITS) - 1
_FULL_TEXT_BATCH_SIZE = 50
_FIRST_AUTHOR_REPEATS = 2
_LETTERS = re.compile("[a-z ]*")
_SHORT_TITLE = re.compile(r"([^ :]+) ?: ")
_BASE_36_DIGITS = 12  # The most that fit in 63 bits.

_Documents = Iterator[tuple[Collection, Document]]


def hash_text(text: str) -> int:
    """Hash a title, URL or cite key, ignoring case and repeated whitespace."""
    return compute_hash64(" ".join(text.lower().split()).encode(errors="replace"))


def hash_title_key(title_key: str) -> int:
    """Ignore spaces, since a title copied from a PDF can have line breaks inside words."""
    return compute_hash64(b"\0" + title_key.replace(" ", "").encode(errors="replace"))


def hash_short_title(short_title: str) -> int:
    """Hash the single word before a title's colon, such as "GloVe" in "GloVe: Global Vectors"."""
    return hash_title_key(f":{make_title_key(short_title)}")


def hash_url(url: str) -> int:
    return hash_text(url.partition("://")[2].removeprefix("www.").partition("#")[0].rstrip("/"))


def _make_sort_key(value: int, entity_id: int) -> int:
    return min(value, _MAX_SORT_VALUE) << _ID_BITS | entity_id


@lru_cache(maxsize=20_000)
def _analyze_name(name: str) -> tuple[str, str]:
    """Return the words of `name` followed by its compounds, and their stems."""
    words, compounds = split_words_and_compounds(name)
    return " ".join(words + compounds), join_stems(words + compounds)


class _AnalyzedText:
    """The values of a `stems` field and of its `words` field."""

    __slots__ = ("stems", "words")

    def __init__(self, *texts: str) -> None:
        self.stems: list[str] = []
        self.words: list[str] = []
        for text in filter(None, texts):
            for words in filter(None, split_words_and_compounds(text)):
                self.stems.append(join_stems(words))
                self.words.append(" ".join(words))

    def to_fields(self, **other_fields: object) -> Document:
        return {"stems": self.stems, "words": self.words, **other_fields}


class PaperDocuments:
    """An iterable of (collection, document) for the papers `ids` and their public chunks."""

    def __init__(self, ids: Iterable[int], *, include_chunks: bool = True) -> None:
        self.include_chunks = include_chunks
        self.rows = [
            r for r in select_dicts(Paper, PAPER_COLUMNS, "id", ids) if r["status"] in LIVE
        ]
        self.batch_counts = Counter(pk for row in self.rows for pk, _ in row["byline"])
        authors = select_rows(Author, ["id", "name", "paper_count"], "id", self.batch_counts)
        self.names = {pk: name for pk, name, _ in authors}
        self.paper_counts = {pk: count for pk, _, count in authors}
        self.prolific_ids = {pk for pk, _, count in authors if count >= MIN_PROLIFIC_PAPERS}
        venue_ids = {row["venue_id"] for row in self.rows} - {None}
        self.venue_names = {
            pk: [_analyze_name(name) for name in dict.fromkeys(names) if name]
            for pk, *names in select_rows(Venue, ["id", "name", "full_name"], "id", venue_ids)
        }

    def get_authors_with_stale_count(self) -> list[int]:
        """Return the authors whose unlogged `paper_count` may have passed a power of two.

        The indexed count only selects candidate suggestions, so a factor of two is precise enough.
        """
        return [
            pk
            for pk, count in self.paper_counts.items()
            if max(count - self.batch_counts[pk], 0).bit_length() < count.bit_length()
        ]

    def __iter__(self) -> _Documents:
        with_text = [row for row in self.rows if row["has_full_text"]]
        for row in self.rows:
            if not row["has_full_text"]:
                yield from self._build_documents(row, [])
        for batch in iter_batches(with_text, _FULL_TEXT_BATCH_SIZE):
            rows = {row["id"]: row for row in batch}
            chunks = defaultdict(list)
            for chunk in select_dicts(Chunk, _CHUNK_COLUMNS, "paper_id", rows):
                chunks[chunk["paper_id"]].append(chunk)
            for pk, row in rows.items():
                yield from self._build_documents(row, sorted(chunks[pk], key=lambda c: c["index"]))

    def _build_documents(self, row: Row, chunks: list[Row]) -> _Documents:
        shared_fields, metadata = self._analyze_metadata(row)
        body_stems = []
        for chunk in chunks:
            text = _AnalyzedText(chunk["text"], chunk["section"])
            body_stems += text.stems
            metadata.words += text.words
            if self.include_chunks:
                position = row["id"] * (_MAX_SORT_VALUE + 1) + min(chunk["index"], _MAX_SORT_VALUE)
                chunk_fields = text.to_fields(id=chunk["id"], paper=row["id"], place=position)
                yield CHUNKS, shared_fields | chunk_fields
        keys = [hash_text(row["title"]), hash_title_key(row["title_key"])]
        keys += [hash_text(row["cite_key"]), *(hash_url(link["url"]) for link in row["links"])]
        if short_title := _SHORT_TITLE.match(row["title"]):
            keys.append(hash_short_title(short_title[1]))
        paper_fields = metadata.to_fields(
            body_stems=body_stems,
            keys=keys,
            revision=row["revision"],
            prolific_author=[pk for pk in shared_fields["author"] if pk in self.prolific_ids],
            occasional_author=[pk for pk in shared_fields["author"] if pk not in self.prolific_ids],
        )
        yield PAPERS, shared_fields | paper_fields | _build_sort_fields(row)

    def _analyze_metadata(self, row: Row) -> tuple[Document, _AnalyzedText]:
        """Return the fields that a paper shares with its chunks, and all its metadata as text."""
        title, keywords = _AnalyzedText(row["title"]), _AnalyzedText(*row["keywords"])
        text = _AnalyzedText(row["abstract"])
        text.stems += title.stems + keywords.stems
        text.words += title.words + keywords.words

        names = [name for _, name in row["byline"]]
        # Also index each author's current name, if it differs from the printed one.
        names += [new for pk, old in row["byline"] if (new := self.names.get(pk, old)) != old]
        authors = list(map(_analyze_name, names))
        container = [_analyze_name(row["container"])] if row["container"] else []
        venue = self.venue_names.get(row["venue_id"], [])
        for words, stems in authors + (venue or container):
            text.words.append(words)
            text.stems.append(stems)
        if names:  # For the query "Moss et al.", outrank the abstracts that cite this paper.
            text.stems += [_analyze_name(names[0].rpartition(" ")[2])[1]] * _FIRST_AUTHOR_REPEATS
        if row["year"]:
            text.stems.append(str(row["year"]))

        flags = [flag for flag in ("has_full_text", "has_pdf") if row[flag]]
        shared_fields = {
            "id": row["id"],
            "year": row["year"] or [],
            "venue": row["venue_id"] or [],
            "author": list(dict.fromkeys(pk for pk, _ in row["byline"])),
            "keyword": list(filter(None, set(map(make_label_key, row["keywords"])))),
            "kind": row["kind"] or [],
            "decision": make_label_key(row["decision"]) or [],
            "flags": [*flags, "hidden"] if row["status"] == Status.HIDDEN else flags,
            "title_stems": title.stems,
            "title_words": title.words,
            "keyword_stems": keywords.stems,
            "keyword_words": keywords.words,
            "author_words": [words for words, _ in authors],
            "venue_words": [words for words, _ in venue + container],
        }
        return shared_fields, text


def _encode_title_start(title_key: str) -> int:
    """Return a number that is monotonic in `title_key`. Seeking by it is faster than by text."""
    letters = _LETTERS.match(title_key[:_BASE_36_DIGITS])[0]  # type: ignore[index]
    next_character = title_key[len(letters) : len(letters) + 1]
    padding = "z" if next_character > "z" else "1" if next_character.isdigit() else "0"
    return int(letters.replace(" ", "0").ljust(_BASE_36_DIGITS, padding), 36)


def _build_sort_fields(row: Row) -> Document:
    """Papers without a year or a citation count sort last in both directions."""
    pk, count, last = row["id"], row["citation_count"], _MAX_SORT_VALUE
    start = _encode_title_start(row["title_key"])
    date = row["year"] and row["year"] * 13 + (row["month"] or 0)
    return {
        "title_start": start,
        "by_title": f"{start:016x}{row['title_key'].encode().hex()}00{pk:010x}",
        "oldest": _make_sort_key(date or last, pk),
        "newest": _make_sort_key(date or 0, pk),
        "least_cited": _make_sort_key(last if count is None else min(count, last - 1), pk),
        "most_cited": _make_sort_key(0 if count is None else count + 1, pk),
    }


def build_name_documents(model: type[Author | Venue], ids: Sequence[int]) -> Iterator[Document]:
    """Yield a document with the names and public aliases of each author or venue in `ids`."""
    columns = ["id", "status", "paper_count", "name"]
    if model is Author:
        aliases = select_rows(AuthorAlias, ["author_id", "name", "private"], "author_id", ids)
        aliases = [alias[:2] for alias in aliases if not alias[2]]
    else:
        aliases = select_rows(VenueAlias, ["venue_id", "name"], "venue_id", ids)
        columns += ["full_name", "slug"]
    aliases_by_id = defaultdict(list)
    for pk, name in aliases:
        aliases_by_id[pk].append(name)
    for pk, status, paper_count, *names in select_rows(model, columns, "id", ids):
        if status in LIVE:
            words = [_analyze_name(name)[0] for name in names + aliases_by_id.get(pk, [])]
            yield {"id": pk, "words": words, "by_papers": _make_sort_key(paper_count, pk)}
