"""Renaming an author privately, so that the former name is not shown anywhere."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast

from papers.bibliography.match_keys import make_name_key, to_ascii_words
from papers.bibliography.names import parse_name
from papers.bibliography.record import Name, get_name, to_name_columns
from papers.changelog.curated_fields import set_curated_values
from papers.changelog.denormalization import generate_cite_key
from papers.changelog.operations import (
    OperationResult,
    build_result,
    get_label,
    get_live_entity,
    set_summary,
)
from papers.changelog.tracking import TrackedEntity, load_children
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.db.bulk import select_rows
from papers.exceptions import make_validation_error
from papers.models import Author, AuthorAlias, Paper
from papers.services.authors import add_aliases, get_requested_name, make_alias_row, set_name
from papers.services.authorships import (
    get_author_papers,
    get_name_key,
    get_private_name_keys,
    get_spellings,
    replace_authorship,
)
from papers.services.validation.fields import NAME_CLEANERS, Values, clean_values


def rename_privately(
    author_id: int, values: Values, *, actor: str = "", revision: int | None = None
) -> OperationResult:
    """Print the new name on every paper, and keep all other spellings as private aliases."""
    cleaned = clean_values(values, NAME_CLEANERS)
    with begin_operation("rename", actor=actor) as unit_of_work:
        author = get_live_entity(unit_of_work.authors, author_id, revision)
        papers = get_author_papers(unit_of_work, author)
        spellings = get_spellings(author, papers)
        set_name(author, get_requested_name(author, cleaned))
        add_aliases(author, (make_alias_row(name, private=True) for name in spellings))
        if not get_private_name_keys(author):
            raise make_validation_error("This is the name that the author has already.", "name")
        for paper in papers:
            authorships = replace_authorship(paper, author, to_name_columns(get_name(author)))
            set_curated_values(paper, {"authors": authorships})
        conceal_names_everywhere(unit_of_work, author)
        set_summary(unit_of_work, f"Renamed {get_label(author)} privately")
    return build_result(unit_of_work, author_id)


def conceal_names_everywhere(unit_of_work: UnitOfWork, author: TrackedEntity) -> None:
    conceal_names(author, find_papers_naming(unit_of_work, author))


def find_papers_naming(unit_of_work: UnitOfWork, author: TrackedEntity) -> list[TrackedEntity]:
    """Return the author's papers, and those with an editor under one of the private names."""
    loaded = unit_of_work.papers.loaded.values()
    modified = [paper for paper in loaded if "authors" in paper.original_values]
    authored = [
        paper
        for paper in get_author_papers(unit_of_work, author) + modified
        if any(row["author_id"] == author.id for row in paper.authors)
    ]
    return list(dict.fromkeys(authored + _find_papers_by_editor(unit_of_work, author)))


def conceal_names_in_paper(unit_of_work: UnitOfWork, paper: TrackedEntity) -> None:
    for author in find_renamed_authors(unit_of_work, [paper]):
        conceal_names(author, [paper])


def find_renamed_authors(
    unit_of_work: UnitOfWork, papers: list[TrackedEntity]
) -> dict[TrackedEntity, list[TrackedEntity]]:
    """Map each privately renamed author or editor of `papers` to their papers among them."""
    load_children(papers, "authors")
    by_author, by_editor = defaultdict(list), defaultdict(list)
    for paper in papers:
        for row in paper.authors:
            by_author[row["author_id"]].append(paper)
        for editor in paper["editors"]:
            by_editor[_make_key(Name(**editor))].append(paper)
    columns = ["private", "author_id"]
    aliases = select_rows(AuthorAlias, columns, "author_id", by_author)
    aliases += select_rows(AuthorAlias, columns, "key", by_editor)
    authors = unit_of_work.authors.load(author_id for private, author_id in aliases if private)
    return {
        author: by_author[author.id]
        + [paper for key in _get_unshared_private_keys(author) for paper in by_editor[key]]
        for author in authors
    }


def conceal_names(author: TrackedEntity, papers: Iterable[TrackedEntity]) -> None:
    """Replace the author's private names in the bylines, editors and cite keys of `papers`."""
    keys, editor_keys = get_private_name_keys(author), _get_unshared_private_keys(author)
    current = get_name(author)
    for paper in papers:
        if any(get_name_key(row) in keys for row in paper.authors if row["author_id"] == author.id):
            paper.authors = replace_authorship(paper, author, to_name_columns(current))
        editors = [
            msgspec.to_builtins(current) if _make_key(Name(**editor)) in editor_keys else editor
            for editor in paper["editors"]
        ]
        set_curated_values(paper, {"editors": editors})
        key = paper["cite_key"]
        if _contains_former_name(key, author) and key.partition("-")[0] != generate_cite_key(paper):
            paper["cite_key"] = ""  # The unit of work generates a new one.


def _make_key(name: Name) -> str:
    return make_name_key(str(name))


def _get_unshared_private_keys(author: TrackedEntity) -> set[str]:
    """Editors have no id, so a name that another author also has is left to the curator."""
    keys = get_private_name_keys(author)
    namesakes = Author.objects.filter(name_key__in=keys).exclude(pk=author.id)
    return keys - set(namesakes.values_list("name_key", flat=True))


def _find_papers_by_editor(unit_of_work: UnitOfWork, author: TrackedEntity) -> list[TrackedEntity]:
    keys = _get_unshared_private_keys(author)

    @lru_cache(maxsize=1000)  # A volume's papers share their editors.
    def has_former_name(editors: str) -> bool:
        return any(
            _make_key(name) in keys for name in msgspec.json.decode(editors, type=list[Name])
        )

    rows = Paper.all_objects.values_list("id", Cast("editors", TextField())).iterator()
    ids = [paper_id for paper_id, editors in rows if has_former_name(editors)]
    return unit_of_work.papers.load(ids, "authors")


def get_former_names(author: TrackedEntity) -> list[Name]:
    return [parse_name(row["name"]) for row in author.aliases if row["private"]]


def _contains_former_name(cite_key: str, author: TrackedEntity) -> bool:
    former_words = to_ascii_words(" ".join(map(str, get_former_names(author))))
    removed_words = set(former_words) - set(to_ascii_words(str(get_name(author))))
    # A short word such as "li" is a substring of many others, so it must start a word.
    return any(
        word in cite_key if len(word) > 3 else re.search(rf"(?<![a-z]){word}", cite_key)
        for word in removed_words
        if len(word) > 1
    )
