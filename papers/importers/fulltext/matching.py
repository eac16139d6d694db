"""Finds the paper that a supplement, such as a PDF or text file, belongs to."""

from papers.bibliography.fulltext.first_page import FirstPage, TitleMatch
from papers.bibliography.match_keys import fold_text
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Identifier
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import select_rows
from papers.importers.incoming_record import IncomingDocument, IncomingRecord
from papers.importers.resolvers.papers import PaperResolver
from papers.importers.rows import to_identifiers
from papers.models import Paper
from papers.models.base import LIVE


def find_supplemented_paper(
    papers: PaperResolver, incoming: IncomingRecord, known_id: int | None
) -> TrackedEntity | None:
    """Return the paper of a supplement. `known_id` is its paper in an earlier import."""
    paper_id = known_id or incoming.paper_id
    paper = papers.identity_map.get_survivor(paper_id) if paper_id else None
    if isinstance(incoming, IncomingDocument):
        if paper := paper or _find_document_paper(papers, incoming):
            incoming.record.identifiers = []  # Those of cited works must not become the paper's.
        return paper
    if paper:
        return paper
    for identifier in incoming.record.identifiers:
        for _, paper in papers.get_owners(identifier):
            return paper
    return papers.find(incoming)


def format_unmatched_message(incoming: IncomingRecord) -> str:
    if isinstance(incoming, IncomingDocument) and (identifier := incoming.rejected_identifier):
        template = "mentions {}, but that paper's title does not head the file; pass --paper"
        return CodedMessage("title_mismatch", template, identifier)
    if identifiers := incoming.record.identifiers:
        others = "".join(f", {other}" for other in identifiers[1:3])
        template = "no paper in the catalogue has {}{others}; import it first, or pass --paper"
        return CodedMessage("unknown_identifier", template, identifiers[0], others=others)
    template = "names no DOI or arXiv id; specify its paper with --paper"
    return CodedMessage("unidentified_text", template)


def _find_document_paper(papers: PaperResolver, incoming: IncomingDocument) -> TrackedEntity | None:
    """Return the paper whose title heads the file, else the one that the file is named after."""
    page = incoming.first_page
    candidates: dict[TrackedEntity, Identifier] = {}
    for identifier in incoming.record.identifiers:
        for _, paper in papers.get_owners(identifier):
            candidates.setdefault(paper, identifier)
    matches = {paper: match for paper in candidates if (match := _find_title(paper, page))}
    # A chapter's page can print the title of its book above its own.
    innermost = [
        paper
        for paper in matches
        if not any(_is_container(paper, other) for other in matches if other is not paper)
    ]
    if innermost:
        return min(innermost, key=matches.__getitem__)
    incoming.rejected_identifier = next(iter(candidates.values()), None)
    return _find_by_title(papers, page) or _find_by_file_name(papers, page)


def is_document_of(paper: TrackedEntity, incoming: IncomingDocument) -> bool:
    """Whether the file is evidently the text of `paper`, which an earlier import matched."""
    page = incoming.first_page
    return bool(incoming.paper_id or _find_title(paper, page) or _is_named_after(paper, page))


def _find_title(paper: TrackedEntity, page: FirstPage) -> TitleMatch | None:
    if _has_chapter_doi(page, paper):
        return None
    titles = {paper["title"], *(row["data"].get("title") for row in paper.sources)}
    return min(filter(None, map(page.find_title, filter(None, titles))), default=None)


def _has_chapter_doi(page: FirstPage, book: TrackedEntity) -> bool:
    prefixes = tuple(f"{identifier.value}_" for identifier in to_identifiers(book.identifiers))
    return any(identifier.value.startswith(prefixes) for identifier in page.identifiers)


def _is_container(paper: TrackedEntity, chapter: TrackedEntity) -> bool:
    if fold_text(paper["title"]) == fold_text(chapter["container"]):
        return True
    return any(
        own.scheme == other.scheme == "doi"
        and other.value.startswith(tuple(own.value + separator for separator in "_.-/"))
        for own in to_identifiers(paper.identifiers)
        for other in to_identifiers(chapter.identifiers)
    )


def _find_by_title(papers: PaperResolver, page: FirstPage) -> TrackedEntity | None:
    """Return the only paper whose exact title heads a PDF that also names its first author."""
    if not page.is_pdf:
        return None
    keys = page.list_title_keys()
    ids = [row[0] for row in select_rows(Paper, ["id"], "title_key", keys)]
    ids += [paper_id for key in keys for paper_id in papers.by_title_key.get(key, ())]
    matches = [
        paper
        for paper in papers.identity_map.load(ids, "authors")
        if paper["status"] in LIVE
        and paper.authors
        and page.has_name(paper.authors[0]["family"] or paper.authors[0]["literal"])
        and not _has_chapter_doi(page, paper)
    ]
    return matches[0] if len(matches) == 1 else None


def _find_by_file_name(papers: PaperResolver, page: FirstPage) -> TrackedEntity | None:
    owners = papers.get_owners(page.file_identifier) if page.file_identifier else []
    return next((paper for _, paper in owners if _is_named_after(paper, page)), None)


def _is_named_after(paper: TrackedEntity, page: FirstPage) -> bool:
    """A PDF that prints only the identifiers of other papers contradicts its file name."""
    own = set(to_identifiers(paper.identifiers))
    is_contradicted = page.is_pdf and page.identifiers and own.isdisjoint(page.identifiers)
    return page.file_identifier in own and not is_contradicted
