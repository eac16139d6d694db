"""The fields of a paper, declared once for import, export, merge, editing, the API and the site.

To add a plain field, add it to `Paper`, to `Record` and to `PAPER_FIELDS`, and make a migration.
Its type, label and help text come from the model.
"""

from dataclasses import KW_ONLY, dataclass

MAX_TITLE = 5_000
MAX_ABSTRACT = 200_000
MAX_AUTHORS = 20_000
MAX_VALUE = 500  # A name, keyword, id or other value that the database indexes.
MAX_URL = 4_000
MAX_COUNT = 2**31 - 1


@dataclass(frozen=True)
class PaperField:
    """One field of `Record` that is stored as a column or as child rows of `Paper`."""

    name: str
    _: KW_ONLY
    public: bool  # In the API and exports. It has no default, so nothing is published by omission.
    plain: bool = True  # A column that stores the value of `Record` without conversion.
    editable: bool = True  # Edits and later imports can change it.
    mergeable: bool = True  # A merge can take the duplicate's value in place of the survivor's.
    bulk_editable: bool = False  # Offered by the admin's bulk edit action.
    in_details: bool = True  # Listed under "Details" on the paper's page, if public and plain.
    may_contain_names: bool = False  # Searched for former names after a private rename.
    max_length: int = MAX_VALUE  # In characters, for text.
    multiline: bool = False  # Text that keeps its paragraph breaks.


# Imports apply fields in this order, so `year` must precede `month` and `day`.
PAPER_FIELDS = (
    PaperField(
        "title", public=True, in_details=False, may_contain_names=True, max_length=MAX_TITLE
    ),
    PaperField("authors", public=True, plain=False),
    PaperField("editors", public=True, plain=False, may_contain_names=True),
    PaperField(
        "abstract",
        public=True,
        in_details=False,
        may_contain_names=True,
        max_length=MAX_ABSTRACT,
        multiline=True,
    ),
    PaperField("kind", public=True, bulk_editable=True, in_details=False),
    PaperField("year", public=True, bulk_editable=True, in_details=False),
    PaperField("month", public=True, mergeable=False, in_details=False),  # Merged with `year`.
    PaperField("day", public=True, mergeable=False, in_details=False),  # Merged with `year`.
    PaperField("venue", public=True, plain=False, bulk_editable=True),
    PaperField("container", public=True, may_contain_names=True, max_length=MAX_TITLE),
    PaperField("volume", public=True),
    PaperField("issue", public=True),
    PaperField("pages", public=True),
    PaperField("publisher", public=True, bulk_editable=True, may_contain_names=True),
    PaperField("isbn", public=True),
    PaperField("issn", public=True),
    PaperField("language", public=True, bulk_editable=True),
    PaperField("keywords", public=True, mergeable=False, in_details=False, may_contain_names=True),
    PaperField("links", public=True, plain=False, mergeable=False, may_contain_names=True),
    PaperField("identifiers", public=True, plain=False, mergeable=False),
    PaperField("decision", public=True, in_details=False),
    PaperField("citation_count", public=True),
    PaperField("normalized_citation_count", public=True, in_details=False),
    PaperField("retracted", public=True, mergeable=False, in_details=False),
    PaperField(
        "retraction_notice",
        public=True,
        in_details=False,
        may_contain_names=True,
        max_length=MAX_ABSTRACT,
        multiline=True,
    ),
    PaperField(
        "cite_key",
        public=True,
        editable=False,
        mergeable=False,
        in_details=False,
        may_contain_names=True,
    ),
    PaperField("chunks", public=True, plain=False),
    PaperField("reviews", public=True, plain=False, mergeable=False),
    PaperField("references", public=True, plain=False),
)

# Columns of `Paper` that `Record` does not supply: state, provenance and denormalized values.
INTERNAL_PAPER_FIELDS = frozenset({
    "id", "status", "merged_into", "revision", "changed_at", "curated", "origins", "derived",
    "text_hidden", "pdf", "pdf_public",
    "byline", "doi", "arxiv_id", "has_full_text", "has_pdf", "title_key", "match_key",
})  # fmt: skip


def get_field_names(**attributes: bool) -> tuple[str, ...]:
    """Return the names of the fields that have all of `attributes`, in declaration order.

    For example, `get_field_names(plain=True, public=True)`.
    """
    return tuple(
        field.name
        for field in PAPER_FIELDS
        if all(getattr(field, name) == value for name, value in attributes.items())
    )
