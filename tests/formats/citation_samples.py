"""Files of fictional papers in MEDLINE, in Excel and in the export formats."""

from papers.bibliography.record import Contributor, Identifier, Name, Record
from papers.formats.registry import WRITERS


def _make_record(number, abstract="Moss grows."):
    return Record(
        title=f"Moss {number}",
        authors=[Contributor(Name("Katrin", "Brühl")), Contributor(Name(literal="Reef Council"))],
        abstract=abstract,
        kind="conference",
        container="FERN 2021",
        year=2021,
        month=3,
        pages="1–9",
        keywords=["moss", "walls"],
        identifiers=[Identifier("doi", f"10.5555/{number}")],
        cite_key=f"moss{number}",
    )


def _make_medline_entry(number, abstract="Moss grows."):
    return f"PMID- {number + 1}\nTI  - Moss {number}.\nAB  - {abstract}\nFAU - Moss, Ada\n\n"


def make_citation_document(name, count, **options):
    if name == "medline":
        return "".join(_make_medline_entry(number, **options) for number in range(count))
    return "".join(WRITERS[name].write(_make_record(number, **options) for number in range(count)))


def write_workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
