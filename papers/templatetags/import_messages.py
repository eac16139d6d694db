"""Replaces the command-line advice in an import problem's message with advice for the admin."""

from django.template import Library

from papers.importers.report import ImportIssue
from papers.models import ImportProblem

register = Library()

_ATTACH_PDF = "attach the PDF on its paper's PDF tab"
ADVICE_BY_CODE = {
    "unknown_format": "if it is one that is supported, upload it with its Format chosen",
    "utf16_text": "upload it with the Encoding UTF-16",
    "wrong_encoding": "upload it with another Encoding, or save it as UTF-8",
    "missing_title_column": "change that column's heading to Title",
    "unidentified_text": _ATTACH_PDF,
    "title_mismatch": _ATTACH_PDF,
    "unknown_identifier": f"import it first, or {_ATTACH_PDF}",
    "doubtful_text": f"if it is wrong, hide that text and {_ATTACH_PDF}",
    "text_from_other_source": (
        "only that source can replace it "
        "(upload it with that name as its Source, or attach a PDF on its PDF tab)"
    ),
}


@register.filter
def format_for_admin(problem: ImportIssue | ImportProblem) -> str:
    """Return `problem.message`, with the clause after its last semicolon replaced by code."""
    if advice := ADVICE_BY_CODE.get(problem.code):
        return f"{problem.message.rsplit('; ', 1)[0]}; {advice}"
    return problem.message
