"""A script that reads a PDF from stdin and writes its pages' text, or an error code, as JSON.

PDFium runs in a subprocess because it is not thread-safe, and a PDF can crash it or make it use
unbounded memory.
"""

import json
import sys
from contextlib import suppress

MAX_PAGES = 5000
MAX_MEMORY = 2 * 1024**3


def extract_pages(content: bytes) -> dict[str, object]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(content)
        if len(document) > MAX_PAGES:
            return {"error": "too_many_pages"}
        pages = []
        for page in document:
            pages.append(page.get_textpage().get_text_range())
            page.close()
    except pypdfium2.PdfiumError as error:
        is_encrypted = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        return {"error": "encrypted_pdf" if is_encrypted else "damaged_pdf"}
    return {"pages": pages}


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # Only Linux supports this limit.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    json.dump(extract_pages(sys.stdin.buffer.read()), sys.stdout)
