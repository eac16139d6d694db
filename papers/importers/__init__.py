"""Imports records: resolves their papers, authors and venues, and applies their values."""

from papers.importers.files import import_files
from papers.importers.report import ImportReport, Outcome
from papers.importers.runner import import_records

__all__ = ["ImportReport", "Outcome", "import_files", "import_records"]
