"""Expected records of the BibTeX, RIS, CSV and XML files. No code is shared with the product."""

import csv
import html.entities
import re

import bibtexparser
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import DuplicateBlockKeyBlock, DuplicateFieldKeyBlock, Entry
from lxml import etree
from pylatexenc.latex2text import LatexNodes2Text

from tests.conservation.expected import ExpectedRecord, build_identifiers

_ATOM = {"": "http://www.w3.org/2005/Atom"}
_LATEX_DECODER = LatexNodes2Text()


def get_first_value(fields, *names):
    return next((fields[name] for name in names if fields.get(name)), "")


def decode_latex(text):
    if "\\" not in text:
        return text.replace("~", " ")
    return _LATEX_DECODER.latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", text))


def read_bibtex(path):
    # EndNote writes no cite keys, which bibtexparser requires.
    text = re.sub(r"(@article\{)(?=\s*\w+ *= *\{)", r"\1key,", path.read_text("utf-8-sig"))
    for block in bibtexparser.parse_string(text).blocks:
        if isinstance(block, DuplicateBlockKeyBlock | DuplicateFieldKeyBlock):
            block = block.ignore_error_block
        elif hasattr(block, "error"):
            yield ExpectedRecord([f"line {block.start_line + 1}"])
        if not isinstance(block, Entry):
            continue
        # bibtexparser leaves the delimiters on the values of an entry whose key is a duplicate.
        fields = {
            field.key.lower(): re.sub(r'(?s)^\{([^{}]*)\}$|^"(.*)"$', r"\1\2", str(field.value))
            for field in block.fields
        }
        names = split_multiple_persons_names(fields.get("author", ""))
        title = get_first_value(fields, "title", "booktitle")
        if block.entry_type == "inbook" and " " in fields.get("chapter", ""):
            title = title if "booktitle" in fields else fields["chapter"]
        yield ExpectedRecord(
            locators=[f"line {block.start_line + 1}", f"entry {block.key}"],
            title=decode_latex(title),
            authors=list(map(decode_latex, names)),
            identifiers=build_identifiers(fields.get("doi")),
            year=get_first_value(fields, "year", "date"),
            volume=fields.get("volume", ""),
            pages=fields.get("pages", ""),
        )


def _split_tagged_records(path):
    """Yield each record's first line number and its values by tag. Also reads MEDLINE."""
    tags, values = None, []
    for line_number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        if match := re.match(r"([A-Z][A-Z\d]{1,3}) *-(?: |$)(.*)", line):
            if match[1] in ("TY", "PMID") and (tags is None or tags.keys() != {"TY"}):
                tags = {}
                yield line_number, tags
            values = [] if tags is None else tags.setdefault(match[1], [])
            values.append(match[2].strip())
            if match[1] == "ER":
                tags = None
        elif values:
            values[-1] += f" {line.strip()}"


def read_ris(path):
    for line_number, tags in list(_split_tagged_records(path)):
        fields = {tag: values[0] for tag, values in tags.items()}
        yield ExpectedRecord(
            locators=[f"line {line_number}"],
            title=get_first_value(fields, "TI", "T1", "ST"),
            authors=tags.get("FAU") or tags.get("AU", []) + tags.get("A1", []),
            identifiers=build_identifiers(fields.get("DO"), pmid=fields.get("PMID")),
            year=get_first_value(fields, "PY", "Y1"),
            volume=fields.get("VL", ""),
            pages=fields.get("SP", ""),
        )


def _split_author_cell(cell):
    for separator in (r"[;|]", r"\sand\s"):
        if re.search(separator, cell):
            return re.split(separator, cell)
    if re.fullmatch(r"[^,]+,( ?\w\.)+\s*|\S+, .*", cell):
        return [cell]
    # Springer has no separator: `Andy SmithTom Weber`.
    return cell.split(",") if "," in cell else re.split(r"(?<=[a-z]{2})(?=[A-Z])", cell)


def read_csv(path):
    lines = path.read_text("utf-8-sig").split("\n")
    header_index = next(index for index, line in enumerate(lines) if "title" in line.lower())
    header = lines[header_index]
    reader = csv.reader(
        (f"{line}\n" for line in lines[header_index:]), delimiter=max(",;", key=header.count)
    )
    names = [name.lower() for name in next(reader)]
    line_number = header_index + 2
    for cells in reader:
        row = dict(zip(names, cells, strict=False))
        authors = get_first_value(
            row, "authors", "author", "author/s", "author(s)", "author names",
            "authorships.raw_author_name",
        )  # fmt: skip
        reference_column = "referenced_works" if "referenced_works" in row else "references"
        if any(cells):
            yield ExpectedRecord(
                locators=[f"line {line_number}", f"row {line_number}"],
                title=get_first_value(
                    row, "title", "article title", "document title", "item title"
                ),
                authors=_split_author_cell(authors),
                identifiers=build_identifiers(get_first_value(row, "doi", "item doi")),
                year=get_first_value(row, "year", "publication year", "published year"),
                volume=row.get("volume", ""),
                references=re.findall(r"[^;|]+", row.get(reference_column, "")),
                reference_column=reference_column,
            )
        line_number = header_index + reader.line_num + 1


def read_arxiv_feed(path):
    for entry in etree.parse(path).findall("entry", _ATOM):
        url = entry.findtext("id", namespaces=_ATOM)
        key = re.sub(r"v\d+$", "", url.partition("/abs/")[2])
        yield ExpectedRecord(
            locators=[f"line {entry.sourceline}", key],
            title=entry.findtext("title", namespaces=_ATOM),
            authors=[name.text for name in entry.findall("author/name", _ATOM)],
            identifiers={"arxiv": key},
        )


def _decode_entity(match):
    is_predefined = match[1] in ("amp", "lt", "gt", "quot", "apos")
    return match[0] if is_predefined else html.entities.html5[f"{match[1]};"]


def read_dblp(path):
    text = re.sub(r"<\?xml.*?>|<!DOCTYPE.*?>|</?dblp>", "", path.read_text("utf-8"))
    text = re.sub(r"&(\w+);", _decode_entity, text)
    for entry in etree.fromstring(f"<dblp>{text}</dblp>").iterfind("*"):
        if entry.get("key").startswith("homepages/"):  # A person, not a paper.
            continue
        yield ExpectedRecord(
            locators=[entry.get("key"), f"line {entry.sourceline}"],
            title="".join(entry.xpath("title//text()")),
            authors=entry.xpath("author/text()"),
            identifiers={"dblp": entry.get("key")},
            references=[key for key in entry.xpath("cite/text()") if key != "..."],
        )


def read_pdf(path):
    """A PDF is one record, which has text but no fields."""
    return [ExpectedRecord(locators=[path.name])]
