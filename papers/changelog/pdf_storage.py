"""Stored PDFs are named by their content and never overwritten, so undo finds an earlier file."""

import hashlib

from django.core.files import File
from django.core.files.storage import default_storage


def build_pdf_name(file: File) -> str:
    digest = hashlib.sha256()
    for block in file.chunks():
        digest.update(block)
    return f"pdf/{digest.hexdigest()}.pdf"


def store_pdf(file: File) -> str:
    """Store `file` unless the storage has it, and return its name there."""
    name = build_pdf_name(file)
    if default_storage.exists(name) and default_storage.size(name) == file.size:
        return name
    return default_storage.save(name, file)
