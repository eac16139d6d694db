"""Factories for a small fictional entry of each format, and helpers that read files."""

import json

from papers.bibliography.record import Problem, Record
from papers.formats.base import ReadOptions
from papers.formats.registry import read_file

PROSE = "Moss grows on the north wall of the harbour. " * 10
MEDLINE_RECORDS = """
PMID- 101
DP  - 2020 Feb 3
TI  - Moss on
      walls.
LID - S17 [pii]
LID - 10.5555/a [doi]
FAU - Moss, Ada
AU  - Moss A
AUID- ORCID: 0000-0002-1825-0097
AD  - Fen College. Electronic address: ada@example.org.
CN  - Reef Trial
PT  - Retracted Publication
JT  - Journal of Reefs

PMID- 102

PMID- 103
TI  - Tides.
BTI - The Sea
AU  - Renn IB
"""


def read_items(path, **options):
    return list(read_file(path, ReadOptions(**options)))


def read_records(path, **options):
    return [item for item in read_items(path, **options) if isinstance(item, Record)]


def read_problems(path, **options):
    return [item for item in read_items(path, **options) if isinstance(item, Problem)]


def read_titles(path, **options):
    return get_titles(read_records(path, **options))


def get_titles(records):
    return [record.title for record in records]


def get_author_names(record):
    return [str(author.name) for author in record.authors]


def to_json_lines(objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


def make_paper_row(number=0, **columns):
    return {
        "metadata": {"id": f"-id{number}", "venue": "FERN 2021", "doi": None},
        "paper": {"title": f"Moss {number}", "authors": ["Ada Moss"], "abstract": PROSE},
        "review": {"decision": "Unknown", "reviews": ["Sound."]},
        "cited_papers": ["10.5555/cited"],
        **columns,
    }


def make_chunk_row(number=0, index=0, **columns):
    return {
        "chunk": PROSE,
        "source_url": f"https://arxiv.org/abs/2101.{number:05}",
        "title": f"Moss {number}",
        "chunk_idx": index,
        "chunk_start_char": index * len(PROSE),
        "chunk_end_char": (index + 1) * len(PROSE),
        **columns,
    }


def make_note(key, forum, invitation, content, **fields):
    """Return an API v2 note. A dict in `content` is not wrapped in a `value` object."""
    return {
        "id": key,
        "forum": forum,
        "invitations": [f"FERN.cc/2021/Conference/-/{invitation}"],
        "readers": ["everyone"],
        "content": {
            name: value if isinstance(value, dict) else {"value": value}
            for name, value in content.items()
        },
        **fields,
    }


def make_submission(number=0):
    content = {"title": f"Moss {number}", "authors": ["Ada Moss"], "abstract": PROSE}
    return make_note(f"id{number}", f"id{number}", "Submission", content)


def make_flat_submission(number=0):
    return {
        "url": f"https://openreview.net/forum?id=id{number}",
        "title": f"Moss {number}",
        "abstract": PROSE,
        "ratings": [7, 4],
        "confidences": [3, 5],
    }


def make_qasper_paper(number=0):
    return {
        "id": f"2101.{number:05}",
        "title": f"Moss {number}",
        "full_text": [{"section_name": "Data ::: Walls", "paragraphs": [PROSE]}],
        "figures_and_tables": [{"caption": "Figure 1: A wall."}],
    }


def make_crossref_work(number=0, **fields):
    return {
        "DOI": f"10.5555/{number}",
        "type": "journal-article",
        "title": [f"Moss {number}"],
        "author": [{"given": "Ada", "family": "Moss", "affiliation": [{"name": "Fens"}]}],
        "abstract": f"<jats:p>{PROSE}</jats:p>",
        "issued": {"date-parts": [[2021, 3]]},
        "reference": [{"DOI": "10.5555/cited"}],
        **fields,
    }


def make_openalex_work(number=0):
    return {
        "id": f"https://openalex.org/W{number}",
        "title": f"Moss {number}",
        "authorships": [{"author": {"display_name": "Ada Moss"}}],
        "abstract_inverted_index": {"Moss": [0], "grows": list(range(1, 90))},
        "referenced_works": ["https://openalex.org/W7"],
    }


def make_snapshot_row(number=0):
    return {
        "id": f"2101.{number:05}",
        "title": f"Moss {number}",
        "abstract": PROSE,
        "categories": "q-bio.PE",
        "versions": [{"created": "Mon, 4 Jan 2021 19:18:42 GMT"}],
        "authors_parsed": [["Moss", "Ada", ""]],
    }


ROW_FACTORIES = {
    "papers": make_paper_row,
    "chunks": make_chunk_row,
    "openreview": make_submission,
    "openreview-flat": make_flat_submission,
    "qasper": make_qasper_paper,
    "crossref": make_crossref_work,
    "openalex": make_openalex_work,
    "arxiv": make_snapshot_row,
}

# Each format's header, entry template and footer.
TEMPLATES = {
    "acl": (
        '<collection id="2021.fern">\n<volume id="1" type="proceedings">\n<meta><booktitle>FERN'
        "</booktitle><year>2021</year><venue>fern</venue></meta>\n",
        '<paper id="{0}"><title>Moss {0}</title><author><first>Ada</first><last>Moss</last>'
        f"</author><abstract>{PROSE}</abstract></paper>\n",
        "</volume>\n</collection>\n",
    ),
    "dblp": (
        '<?xml version="1.0"?>\n<!DOCTYPE dblp SYSTEM "dblp.dtd">\n<dblp>\n',
        '<article key="journals/fern/{0}"><author>Katrin Br&uuml;hl</author>'
        f"<title>Moss {{0}}.</title><year>2021</year><note>{PROSE}</note></article>\n",
        "</dblp>\n",
    ),
    "arxiv-atom": (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom">\n',
        "<entry><id>http://arxiv.org/abs/2101.{0:05}v1</id><title>Moss {0}</title>"
        f"<summary>{PROSE}</summary><arxiv:comment>2 pages</arxiv:comment></entry>\n",
        "</feed>\n",
    ),
    "saved-table": (
        "chunk stringlengths 1 823 | source_url stringclasses 4\nvalues | title stringclasses 4\n"
        "values | chunk_idx int64 0 9 | chunk_start_char int64 0 1k |\n|---|---|---|---|---|\n",
        f"{PROSE}\nMore. | https://arxiv.org/abs/2101.{{0:05}} | Moss {{0}} | 3 | 1,400 |\n",
        "Subsets and Splits\n",
    ),
}
TEXT_FORMATS = [*ROW_FACTORIES, *TEMPLATES]


def make_document(name, count):
    """Return a file's text, with `count` records titled "Moss 0", "Moss 1" and so on."""
    if name in ROW_FACTORIES:
        return to_json_lines(map(ROW_FACTORIES[name], range(count)))
    header, entry, footer = TEMPLATES[name]
    return header + "".join(map(entry.format, range(count))) + footer


def write_parquet(path, rows):
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    return path


def make_pdf(*pages):
    """Return a PDF with a page per list of lines. It has no xref table; readers rebuild it."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        stream = "BT /F 10 Tf 14 TL 50 750 Td " + " ".join(f"({line})'" for line in page) + " ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F{font}>>>>>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()
