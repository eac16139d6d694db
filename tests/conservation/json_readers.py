"""Expected records of the JSON files. These readers share no code with the product."""

import gzip
import json
import re

from tests.conservation.expected import ExpectedRecord, ExpectedReview, build_identifiers


def load_json(path):
    """Return the objects of a JSON or JSON Lines file, without an API envelope."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as stream:
        if ".jsonl" in path.suffixes:
            return [json.loads(line) for line in stream]
        content = json.load(stream)
    for name in ("message", "items", "results"):
        if name in content:
            content = content[name]
    return content if isinstance(content, list) else [content]


def load_keyed_json(path):
    """Return the objects of a file that can also be one object with a member for each id."""
    items = load_json(path)
    if "title" in items[0]:
        return items
    return [{"id": key, **item} for key, item in items[0].items()]


def join_text(value):
    return " ".join(value[:1]) if isinstance(value, list) else str(value or "")


def parse_rating(value):
    match = re.match(r"\d+(\.\d+)?", str(value))
    return float(match[0]) if match else None


def read_csl_or_crossref(path):
    for number, item in enumerate(load_json(path), 1):
        title, subtitle = join_text(item.get("title")), join_text(item.get("subtitle"))
        date_parts = item.get("issued", {}).get("date-parts") or [[]]
        yield ExpectedRecord(
            locators=[f"item {number}", item.get("DOI", "")],
            title=title if subtitle.lower() in title.lower() else f"{title} {subtitle}",
            authors=[
                person.get("literal")
                or person.get("name")
                or f"{person.get('family', '')}, {person.get('given', '')}"
                for person in item.get("author", [])
            ],
            identifiers=build_identifiers(item.get("DOI")),
            year=join_text([str(part) for part in date_parts[0]]),
            volume=join_text(item.get("volume")),
            pages=join_text(item.get("page")),
            references=list(map(_describe_crossref_reference, item.get("reference", []))),
        )


def _describe_crossref_reference(reference):
    names = ("DOI", "unstructured", "article-title", "volume-title", "journal-title")
    names += ("series-title", "author", "year")
    value = next((reference[name] for name in names if reference.get(name)), reference["key"])
    return re.sub(r"(?i)^10\.48550/arxiv\.", "", value)  # This DOI is an arXiv id.


def read_openalex(path):
    for number, work in enumerate(load_json(path), 1):
        key = work["id"].rpartition("/")[2]
        yield ExpectedRecord(
            locators=[key, f"item {number}", "line 1" if path.match("work-*") else ""],
            title=work["title"] or "",
            authors=[
                authorship["raw_author_name"] or authorship["author"]["display_name"]
                for authorship in work["authorships"]
            ],
            identifiers=build_identifiers(work["doi"], openalex=key),
            references=[url.rpartition("/")[2] for url in work.get("referenced_works", [])],
        )


def read_arxiv_snapshot(path):
    for number, item in enumerate(load_json(path), 1):
        yield ExpectedRecord(
            locators=[f"line {number}"],
            title=item["title"],
            authors=[f"{family}, {given}" for family, given, *_ in item["authors_parsed"]],
            identifiers={"arxiv": item["id"]},
        )


def read_qasper(path):
    for item in load_keyed_json(path):
        text = item["full_text"]
        sections = text["paragraphs"] if "paragraphs" in text else [s["paragraphs"] for s in text]
        yield ExpectedRecord(
            locators=[item["id"]],
            title=item["title"],
            identifiers={"arxiv": item["id"]},
            paragraphs=[paragraph for section in sections for paragraph in section],
        )


def read_flattened_openreview(path):
    for item in load_keyed_json(path):
        forum = (item.get("url") or item["link"]).rpartition("=")[2]
        ratings = item.get("ratings") or item.get("review scores") or []
        reviews = [ExpectedReview(rating=parse_rating(rating)) for rating in ratings]
        for name in ("strengths", "weaknesses"):
            for review, text in zip(reviews, item.get(name, []), strict=False):
                review.texts.append(text)
        yield ExpectedRecord(
            locators=[forum],
            title=item["title"],
            authors=item.get("authors", []),
            identifiers={"openreview": forum},
            reviews=reviews,
        )


def _find_notes(value):
    if isinstance(value, list):
        for item in value:
            yield from _find_notes(item)
    elif isinstance(value, dict):
        if "forum" in value:
            yield value
        yield from _find_notes([value.get("submissions"), value.get("notes")])


def read_openreview_notes(path):
    records = {}
    for note in _find_notes(load_json(path)):
        forum = note["forum"]
        record = records.setdefault(
            forum, ExpectedRecord([forum], identifiers={"openreview": forum})
        )
        content = {
            name: value.get("value") if isinstance(value, dict) else value
            for name, value in note["content"].items()
        }
        if note["id"] == forum:
            record.title, record.authors = content["title"], content.get("authors") or []
        else:
            names = ("review", "comment", "summary", "strengths_and_weaknesses")
            rating = parse_rating(content.get("rating", content.get("overall")))
            texts = [content[name] for name in names if content.get(name)]
            record.reviews.append(ExpectedReview(note["id"], rating, texts))
    return records.values()
