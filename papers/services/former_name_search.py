"""Finding and removing the remaining mentions of an author's private former name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple
from urllib.parse import unquote

from anyascii import anyascii
from django.db.models import Model, Q, TextField
from django.db.models.functions import Cast

from papers.bibliography.fields import get_field_names
from papers.bibliography.match_keys import fold_text, to_ascii_words
from papers.bibliography.record import Identifier as RecordIdentifier
from papers.bibliography.record import Name, get_name
from papers.changelog.curated_fields import set_curated_values
from papers.changelog.operations import (
    OperationResult,
    build_result,
    get_label,
    get_live_entities,
    get_live_entity,
    quote_label,
    set_summary,
)
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.exceptions import make_validation_error
from papers.importers.field_rules.dependent_fields import update_dependent_fields
from papers.importers.privacy.removed_identifiers import (
    find_removed_values,
    record_removed_identifier,
)
from papers.models import Authorship, Chunk, Citation, Identifier, Paper, Review
from papers.models.base import LIVE
from papers.services.private_rename import get_former_names

MAX_MENTIONS = 500
_CONTEXT_WORDS = 12
_COAUTHOR_FIELDS = ("byline", "cite_key")  # A co-author may share a word of the former name.
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_MIN_SUBSTRING_LENGTH = 4  # A shorter word, such as "li", occurs inside many others.
# For each model: its label in `Mention.where`, the column that numbers its rows, its text fields.
_SEARCHED_MODELS: dict[type[Model], tuple[str, str, tuple[str, ...]]] = {
    Paper: ("", "id", (*get_field_names(may_contain_names=True), "byline")),
    Authorship: ("author", "position", ("affiliation",)),
    Identifier: ("identifier", "scheme", ("value",)),
    Chunk: ("chunk", "index", ("section", "text")),
    Review: ("review", "position", ("title", "reviewer", "text")),
    Citation: ("reference", "position", ("title", "text", "value")),
}


class Mention(NamedTuple):
    paper_id: int
    title: str
    where: str  # "abstract", "chunk 3", "reference 12"
    excerpt: str
    row: tuple[str, int]  # The model name and id of the admin page that edits the text.
    removal_key: str = ""  # For `remove_mentions`, if the whole value can be removed.


def find_former_name_mentions(author_id: int) -> list[Mention]:
    """Return up to MAX_MENTIONS mentions, the author's own papers first. This scans all text.

    On the author's own papers, one removed word of the name matches, and so does any public PDF.
    On other papers, only the full name, or the family name with an initial or "et al.", matches.
    """
    author = UnitOfWork().authors[author_id]
    names = get_former_names(author)
    if not names:
        return []
    current_words = set(fold_text(str(get_name(author))).split())
    former_words = {word for name in names for word in fold_text(str(name)).split()}
    removed_words = {word for word in former_words - current_words if len(word) > 1}
    name_forms = [form for name in names for form in _iter_name_forms(name, current_words)]
    name_pattern = _compile_pattern(name_forms)
    word_pattern = _compile_pattern([*name_forms, *map(re.escape, removed_words)])
    word_substrings = [word for word in removed_words if len(word) >= _MIN_SUBSTRING_LENGTH]
    name_substrings = [
        "".join(to_ascii_words(text))
        for name in names
        if name.given
        for text in (f"{name.given} {name.family}", f"{name.family} {name.given}")
    ]
    own_id_query = Authorship.objects.filter(author_id=author_id).values_list("paper_id", flat=True)
    own_ids = set(own_id_query)
    identifiers = Identifier.objects.filter(paper_id__in=own_id_query)
    own_values = {*identifiers.values_list("value", flat=True), *find_removed_values(own_id_query)}

    with_public_pdf = Paper.objects.filter(authors=author_id, pdf_public=True)
    warning = "The published file may print the former name."
    mentions = [
        Mention(paper_id, title, "PDF", warning, ("paper", paper_id))
        for paper_id, title in with_public_pdf.values_list("id", "title")
    ]
    for paper_id, title, location, field, item, row in _iter_candidates(names, own_id_query):
        is_own = paper_id in own_ids or (field == "value" and item in own_values)
        pattern = word_pattern if is_own and field not in _COAUTHOR_FIELDS else name_pattern
        if field in ("value", "links", "cite_key"):
            value = item["url"] if field == "links" else item
            substrings = word_substrings if pattern is word_pattern else name_substrings
            excerpt = value if _contains_name(value, pattern, substrings) else ""
            removal_key = f"{paper_id} {value}"
        else:
            excerpt, removal_key = _extract_excerpt(_to_text(item), pattern), ""
        if excerpt:
            mentions.append(Mention(paper_id, title, location, excerpt, row, removal_key))
            if len(mentions) >= MAX_MENTIONS:
                break
    return sorted(mentions, key=lambda mention: (mention.paper_id not in own_ids, mention.paper_id))


def remove_mentions(author_id: int, removal_keys: list[str], *, actor: str = "") -> OperationResult:
    """Remove the identifiers, links and cite keys that `removal_keys` name from public view."""
    values = defaultdict(set)
    for key in removal_keys:
        paper_id, _, value = key.partition(" ")
        if not re.fullmatch(r"[0-9]{1,18}", paper_id):
            raise make_validation_error(f"{quote_label(key)} does not start with a paper id.")
        values[int(paper_id)].add(value)
    with begin_operation("edit", actor=actor) as unit_of_work:
        author = get_live_entity(unit_of_work.authors, author_id)
        relations = ("identifiers", "references", "sources")
        for paper in get_live_entities(unit_of_work.papers, values, *relations):
            _remove_values(unit_of_work, paper, values[paper.id])
        summary = f"Removed the former name of {get_label(author)} from identifiers and links"
        set_summary(unit_of_work, summary)
    return build_result(unit_of_work, author_id)


def _remove_values(unit_of_work: UnitOfWork, paper: TrackedEntity, values: set[str]) -> None:
    identifiers = paper.identifiers
    for row in identifiers:
        if row["value"] in values and row["role"] == Identifier.Role.OWN:
            record_removed_identifier(paper, RecordIdentifier(row["scheme"], row["value"]))
    references = [
        row | {"scheme": "", "value": ""} if row["value"] in values - {""} else row
        for row in paper.references
    ]
    columns = {
        "identifiers": [row for row in identifiers if row["value"] not in values],
        "links": [link for link in paper["links"] if link["url"] not in values],
        "references": [row for row in references if row["value"] or row["title"] or row["text"]],
    }
    set_curated_values(paper, columns)
    update_dependent_fields(unit_of_work, paper, {"identifiers": identifiers})
    if paper["cite_key"] in values:
        paper["cite_key"] = ""  # The unit of work generates a new one.


def _contains_name(value: str, pattern: re.Pattern[str], substrings: list[str]) -> bool:
    """Identifiers, URLs and keys join words without spaces, as in "conf/x/OrrelND18"."""
    value = unquote(value)
    if pattern.search(fold_text(_CAMEL_CASE_BOUNDARY.sub(" ", value).replace("_", " "))):
        return True
    joined = "".join(to_ascii_words(value))
    return any(substring in joined for substring in substrings if substring)


def _iter_name_forms(name: Name, current_words: set[str]) -> Iterator[str]:
    given, family = fold_text(name.given), re.escape(fold_text(name.literal or name.family))
    yield re.escape(fold_text(str(name)))
    if given:
        first = re.escape(given.split()[0])
        yield f"{family} {re.escape(given)}"
        yield f"{first}(?: \\w+)?(?: \\w)* {family}"  # With or without middle names.
        if not current_words.issuperset(fold_text(name.family).split()):
            initial = re.escape(given[0])
            yield f"{initial}(?: \\w)? {family}|{family} (?:{initial}|et al)"


def _compile_pattern(forms: list[str]) -> re.Pattern[str]:
    # Digits may follow, as in the key "Orrel20".
    return re.compile(rf"(?<![^\W\d])(?:{'|'.join(forms)})(?![^\W\d])")


def _extract_excerpt(text: str, pattern: re.Pattern[str]) -> str:
    if not pattern.search(fold_text(text)):
        return ""
    words = [word for word in text.split() if fold_text(word)]
    folded = " ".join(fold_text(word).replace(" ", "\t") for word in words)
    match = pattern.search(folded.replace("\t", " "))
    index = folded.count(" ", 0, match.start() if match else 0)
    return " ".join(words[max(0, index - _CONTEXT_WORDS) : index + _CONTEXT_WORDS])[:400]


def _iter_candidates(
    names: list[Name], own_ids: Any
) -> Iterator[tuple[int, str, str, str, Any, tuple[str, int]]]:
    """Yield all texts of the papers `own_ids`, then other texts with a former family name."""
    families = {name.literal or name.family for name in names}
    families |= {anyascii(family) for family in families}
    # SQLite ignores the case of ASCII letters only.
    families |= {family.upper() for family in families if not family.isascii()}
    for is_own, model in product((True, False), _SEARCHED_MODELS):
        label, number_column, fields = _SEARCHED_MODELS[model]
        prefix = "paper__" if label else ""
        rows = model._base_manager.filter(**{f"{prefix}status__in": LIVE})
        rows = rows.alias(**{f"{field}_text": Cast(field, TextField()) for field in fields})
        condition = Q(**{f"{prefix}id__in": own_ids})
        if not is_own:
            lookups = [(f"{field}_text__icontains", name) for field in fields for name in families]
            condition = ~condition & Q(*lookups, _connector=Q.OR)
        columns = ("pk", f"{prefix}id", f"{prefix}title", number_column, *fields)
        has_admin_page = model in (Chunk, Review, Citation)
        values = rows.filter(condition).values_list(*columns)
        for row_id, paper_id, title, position, *texts in values.iterator():
            row = (model.__name__.lower(), row_id) if has_admin_page else ("paper", paper_id)
            number = position + 1 if number_column == "position" else position
            for field, text in zip(fields, texts, strict=True):
                location = f"{label} {number}" if label else field.replace("_", " ")
                # Items are matched separately, or "Ada Tam; Orrel Renn" would contain "Tam Orrel".
                for item in text if isinstance(text, list) else [text]:
                    yield paper_id, title, location, field, item, row


def _to_text(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(map(_to_text, value.values()))
    if isinstance(value, list):
        return "; ".join(filter(None, map(_to_text, value)))
    return value if isinstance(value, str) else ""
