"""PDF files, as the full text of a paper."""

import json
import subprocess
import sys
from collections.abc import Iterator

from papers.bibliography.fulltext.extraction import extract_chunks
from papers.bibliography.record import Item, Problem
from papers.formats import pdf_worker
from papers.formats.base import MEGABYTE, InputFile, UnreadableFile
from papers.formats.fulltext import MAX_PDF_SIZE, MAX_TEXT_SIZE, NO_TEXT, build_document_record

MAX_SECONDS = 120
_MIN_TEXT_LENGTH = 100  # A scan can have one line of text, stamped by the library that made it.
_WORKER_ERRORS = {
    "too_many_pages": f"has more than the limit of {pdf_worker.MAX_PAGES:,} pages",
    "encrypted_pdf": "is a PDF that needs a password; save a copy without one",
    "damaged_pdf": "is not a PDF that can be read: it is damaged or cut off",
}


def extract_pdf_pages(content: bytes) -> list[str]:
    """Return the raw text of each page. Thread-safe, because PDFium runs in a subprocess."""
    command = [sys.executable, "-P", pdf_worker.__file__]
    try:
        process = subprocess.run(command, input=content, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        message = f"takes more than the limit of {MAX_SECONDS} s to read"
        raise UnreadableFile(message, code="pdf_timeout") from None
    if process.returncode:
        message = "is a PDF that is damaged, or needs more than 2 GB of memory to read"
        raise UnreadableFile(message, code="damaged_pdf")
    if len(process.stdout) > MAX_TEXT_SIZE:
        message = f"holds more than the limit of {MAX_TEXT_SIZE // MEGABYTE} MB of text"
        raise UnreadableFile(message, code="text_too_large")
    result = json.loads(process.stdout)
    if "error" in result:
        raise UnreadableFile(_WORKER_ERRORS[result["error"]], code=result["error"])
    return result["pages"]


def can_read(file: InputFile) -> bool:
    return file.head.startswith(b"%PDF-") or file.suffix == ".pdf"


def read(file: InputFile) -> Iterator[Item]:
    pages = extract_pdf_pages(file.read_all(MAX_PDF_SIZE))
    chunks = extract_chunks(*pages)
    if chunks and (len(pages) == 1 or sum(len(chunk.text) for chunk in chunks) >= _MIN_TEXT_LENGTH):
        yield build_document_record(file, pages[0], chunks, is_pdf=True)
    else:
        yield Problem("", NO_TEXT)
