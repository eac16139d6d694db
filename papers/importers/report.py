"""The counts, outcomes and problems of an import or a dry run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from papers.bibliography.problems import CodedMessage, get_code_and_value
from papers.bibliography.text.sanitization import sanitize_line
from papers.models import Batch

# Bounds memory for a file of invalid records. The counts stay exact.
MAX_LISTED = 10_000
ACTIONS = ("created", "updated", "unchanged", "skipped")

Warn = Callable[..., None]  # Reports a warning about one record. Takes a CodedMessage's arguments.


@dataclass(slots=True)
class Outcome:
    """The result of importing one record."""

    action: str  # One of ACTIONS.
    title: str = ""
    paper_id: int | None = None
    fields: list[str] = field(default_factory=list)  # Those that were updated.
    place: str = ""
    file: str = ""


@dataclass(slots=True)
class ImportIssue:
    file: str
    place: str
    message: str
    skipped: bool = False  # One record was not imported.
    paper_id: int | None = None
    code: str = ""  # With `value`, taken from `message` if that is a CodedMessage.
    value: str = ""

    def __post_init__(self) -> None:
        if not self.code:
            self.code, value = get_code_and_value(self.message)
            self.value = sanitize_line(value)
        self.message = self.message[:]  # A plain str, which msgspec can encode.

    def __str__(self) -> str:
        location = ", ".join(filter(None, (self.file, self.place)))
        return ": ".join(filter(None, (location, "skipped" if self.skipped else "", self.message)))


@dataclass
class ImportReport:
    dry_run: bool = False
    rejected: bool = False  # A strict run found an invalid record, and wrote nothing.
    batch: Batch | None = None
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(ACTIONS, 0))
    venues_described: int = 0
    files: list[str] = field(default_factory=list)
    unreadable: list[ImportIssue] = field(default_factory=list)
    # The first MAX_LISTED of each.
    outcomes: list[Outcome] = field(default_factory=list)
    problems: list[ImportIssue] = field(default_factory=list)
    problem_count: int = 0
    # PDFs and text files whose text `--publish text` would publish. The first MAX_LISTED.
    private_files: list[str] = field(default_factory=list)
    private_file_count: int = 0
    document_paper_ids: set[int] = field(default_factory=set)  # Given a file's text in this run.

    @property
    def read(self) -> int:
        return sum(self.counts.values())

    def add_outcome(self, outcome: Outcome) -> None:
        self.counts[outcome.action] += 1
        if len(self.outcomes) < MAX_LISTED:
            self.outcomes.append(outcome)

    def add_issue(self, issue: ImportIssue) -> None:
        self.problem_count += 1
        if len(self.problems) < MAX_LISTED:
            self.problems.append(issue)
        if issue.skipped:
            self.add_outcome(Outcome("skipped", place=issue.place, file=issue.file))

    def add_warning(self, file: str, place: str, paper_id: int, *args: Any, **kwargs: Any) -> None:
        """Add an issue whose message is `CodedMessage(*args, **kwargs)`."""
        self.add_issue(ImportIssue(file, place, CodedMessage(*args, **kwargs), paper_id=paper_id))

    def add_private_file(self, file: str) -> None:
        self.private_file_count += 1
        if len(self.private_files) < MAX_LISTED:
            self.private_files.append(file)

    def get_totals(self) -> dict[str, Any]:
        return {"read": self.read, **self.counts, "problem_count": self.problem_count}
