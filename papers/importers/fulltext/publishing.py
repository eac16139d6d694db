"""Stores the text of a PDF or text file, privately unless the operator publishes it."""

import shlex
from collections.abc import Iterable

from django.core.files.base import ContentFile

from papers.changelog.pdf_storage import build_pdf_name, store_pdf
from papers.changelog.text_visibility import (
    has_public_text,
    is_unpublished,
    mark_unpublished,
    set_text_hidden,
)
from papers.changelog.tracking import TrackedEntity
from papers.formats.base import InputFile, ReadOptions
from papers.importers.fulltext.chunks import warn_of_other_source
from papers.importers.fulltext.matching import is_document_of
from papers.importers.incoming_record import IncomingDocument
from papers.importers.report import ImportReport, Outcome, Warn
from papers.importers.rows import find_changed_fields, get_source_key, get_values, has_text, to_rows

PUBLISH_LEVELS = ("metadata", "text", "files")  # Each includes the one before.
_TEXT_SUFFIXES = (".txt", ".text", ".md")


def format_publish_command(
    paths: Iterable[str],
    options: Iterable[tuple[str, str | None]],
    program: Iterable[str] = ("paper-catalogue",),
) -> str:
    """Return the shell command that publishes the text of `paths`. Empty options are left out."""
    arguments = [f"./{path}" if path.startswith("-") else path for path in paths]
    arguments += [f"--{name}={value}" for name, value in options if value]
    return shlex.join([*program, "import_papers", *arguments, "--publish", "text"])


class DocumentImporter:
    """Applies one file to its paper. It runs for unchanged files too, which can be published."""

    def __init__(
        self, paper: TrackedEntity, incoming: IncomingDocument, report: ImportReport, warn: Warn
    ) -> None:
        self.paper, self.incoming, self.report, self.warn = paper, incoming, report, warn
        self.chunks = to_rows(incoming.record.chunks)
        self.publishes_text = incoming.publish in ("text", "files")

    def apply(self, outcome: Outcome) -> None:
        paper, incoming = self.paper, self.incoming
        outcome.title = paper["title"]
        if not is_document_of(paper, incoming):
            if paper.chunks == self.chunks:
                template = (
                    "an earlier import made this the text of “{}”, but that title "
                    "does not head the file; if it is wrong, hide that text and pass --paper"
                )
                self.warn("doubtful_text", template, paper["title"])
            return
        previous = get_values(paper, ("chunks", "text_hidden", "pdf"))
        if paper.chunks != self.chunks:
            self._replace_text()
        if paper.chunks == self.chunks:
            self.report.document_paper_ids.add(paper.id)
            self._publish_text()
        if incoming.publish == "files" and incoming.first_page.is_pdf:
            self._publish_file()
        if changed := find_changed_fields(paper, previous):
            outcome.action = "updated"
            outcome.fields += ["chunks"] if "chunks" in changed else []
            outcome.fields += ["text visibility"] if changed[0] == "text_hidden" else []
            outcome.fields += ["pdf"] if "pdf" in changed else []

    def _replace_text(self) -> None:
        paper, incoming = self.paper, self.incoming
        if "chunks" in paper["curated"]:
            self.warn("curated_text", "the paper keeps its text as a curator edited or removed it")
        elif not self._can_replace_text():
            if paper["origins"].get("chunks") != incoming.source:
                warn_of_other_source(self.warn, paper["origins"])
        elif has_public_text(paper) and not self.publishes_text:
            message = "the paper keeps its public text or PDF until this file's text is published"
            self.warn("public_text_kept", message)
            self.report.add_private_file(incoming.file)
        else:
            if not (self.publishes_text or paper["text_hidden"]):
                mark_unpublished(paper, incoming.source)
            paper.chunks = self.chunks
            paper["origins"] = paper["origins"] | {"chunks": incoming.source}

    def _can_replace_text(self) -> bool:
        paper, incoming = self.paper, self.incoming
        if not paper.chunks or any(row["excerpt"] for row in paper.chunks):
            return True
        origin = paper["origins"].get("chunks")
        rows = [row for row in paper.sources if row["source"] == origin and has_text(row)]
        others = [row for row in rows if get_source_key(row) != (incoming.source, incoming.key)]
        names = [row["file"].lower().removesuffix(".gz") for row in others]
        if not incoming.first_page.is_pdf and any(name.endswith(".pdf") for name in names):
            return bool(incoming.paper_id) and origin == incoming.source
        is_plain_text = all(name.endswith(_TEXT_SUFFIXES) for name in names)
        has_priority = incoming.first_page.is_pdf and is_plain_text
        if paper.id in self.report.document_paper_ids:
            return has_priority
        if origin == incoming.source:  # An older version of the file is restored only on request.
            return self.publishes_text or not rows or rows[-1]["key"] == incoming.key
        return is_unpublished(paper) and (self.publishes_text or has_priority)

    def _publish_text(self) -> None:
        if is_unpublished(self.paper):
            if self.publishes_text:
                set_text_hidden(self.paper, False)
            else:
                self.report.add_private_file(self.incoming.file)
        elif self.paper["text_hidden"] and self.publishes_text:
            self.warn("hidden_text", "a curator hid the paper's text, so it stays hidden")

    def _publish_file(self) -> None:
        from papers.formats.fulltext import MAX_PDF_SIZE

        paper, incoming = self.paper, self.incoming
        has_own_text = paper.chunks == self.chunks
        if paper["text_hidden"] or ("chunks" in paper["curated"] and not has_own_text):
            return
        if paper["pdf"] and not paper["pdf_public"]:
            self.warn("private_pdf", "a curator made the paper's PDF private, so it stays private")
            return
        if paper["pdf"] and not (has_own_text and paper["origins"].get("pdf") == incoming.source):
            return
        with InputFile(incoming.path, ReadOptions()) as file:
            content = ContentFile(file.read_all(MAX_PDF_SIZE))
        name = build_pdf_name(content) if self.report.dry_run else store_pdf(content)
        origins = paper["origins"] | {"pdf": incoming.source}
        paper.update({"pdf": name, "pdf_public": True, "origins": origins})
