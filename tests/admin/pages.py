"""Builds a small catalogue that has content on every admin page, and returns the pages' URLs."""

from itertools import pairwise

from papers.bibliography.record import Identifier, Problem, Reference, Review
from papers.duplicates import find_duplicates
from papers.models import Paper
from papers.services.papers import delete_papers, edit_paper, edit_papers
from papers.services.versions import link_versions
from papers.undo import undo_batch
from tests.admin.client import PAPERS, get_admin_path
from tests.support.factories import load_records, make_record

PAPER_CHILDREN = ("chunk", "review", "citation")


def create_page_urls(size=2):
    """Import records, and return the URLs by name. Pages list more rows for a larger `size`."""
    names = ["Ada Moss", *(f"Ivo Renn{letter}" for letter in "abcdefghij"[:size])]
    records = [
        make_record(
            f"The slow growth of moss on harbour walls {size}",
            names,
            venue=f"FERN{'s' * size}{'x' * (number % 2)}",
            year=2020,
            pages=str(number),
            text=["It grows."] * size,
            reviews=[Review(text=f"Sound {n}.") for n in range(size)],
            references=[Reference(text=f"Tides {n}.") for n in range(size)],
        )
        for number in range(size)
    ]
    report = load_records(*records, *[Problem("line 1", "an error")] * size)
    ids = [outcome.paper_id for outcome in report.outcomes if outcome.paper_id]
    for volume in range(size):
        edit = edit_papers(ids, {"volume": str(volume), "pages": "7"}, actor="ivo").batch
    for word in ["Tidal", "Heron", "Kelp", "Basalt", "Lichen", "Quartz", "Tundra", "Reef"][:size]:
        load_records(
            make_record(f"{word} one", [f"Tia {word}"], venue=f"Journal of {word} Research"),
            make_record(f"{word} two", [f"Tia J. {word}"], venue=f"J. {word} Res."),
        )
    assert all(find_duplicates().values())
    papers = list(Paper.objects.filter(pk__in=ids).order_by("id")[:2])
    authors, venues = papers[0].authors.order_by("id")[:2], [paper.venue for paper in papers]
    page_urls = get_page_urls(papers, authors, venues, report.batch, edit)
    for children in (papers[0].chunks, papers[0].reviews, papers[0].references):
        page_urls[f"{children.model._meta.model_name} change"] = get_admin_path(children.first())
    return page_urls


def get_page_urls(papers, authors, venues, import_batch, edit):
    """`papers`, `authors` and `venues` each contain two entities."""
    paper, author = papers[0], authors[0]
    page_urls = {
        "home": "/admin/",
        "import": get_admin_path(import_batch),
        "edit": get_admin_path(edit),
    }
    page_urls |= {"undo": get_admin_path(edit, "undo"), "paper search": f"{PAPERS}?q=moss"}
    page_urls |= {name: f"{PAPERS}{name}/" for name in ("upload", "lookup")}
    page_urls |= {name: get_admin_path(paper, name) for name in ("pdf", "sources")}
    page_urls |= {name: get_admin_path(author, name) for name in ("split", "rename")}
    for model_name in ("paper", "author", "venue", "batch", "importproblem", *PAPER_CHILDREN):
        page_urls[f"{model_name} list"] = f"/admin/papers/{model_name}/"
    for entity, duplicate in (papers, authors, venues):
        model_name = entity._meta.model_name
        for name in ("change", "history", "delete", "merge"):
            page_urls[f"{model_name} {name}"] = get_admin_path(entity, name)
        page_urls[f"{model_name} add"] = f"/admin/papers/{model_name}/add/"
        page_urls[f"{model_name} comparison"] = (
            f"{get_admin_path(entity, 'merge')}?with={duplicate.pk}"
        )
        page_urls[f"{model_name} queue"] = f"/admin/papers/suggestion/?type={model_name}"
    return page_urls


def create_conflicting_batches(size):
    """Return the undo URLs of batches with each kind of conflict, `size` papers in each."""

    def import_records(name, dois=""):
        records = [
            make_record(
                f"{name} {size} {number}",
                [f"Wen {name}{size}x{number}"],
                venue=f"{name} {size}",
                provider_id=f"{name} {size} {number}",
                identifiers=[Identifier("doi", f"10.5555/{name}{dois}.{size}.{number}")],
            )
            for number in range(size)
        ]
        report = load_records(*records)
        return report.batch, [outcome.paper_id for outcome in report.outcomes]

    batches = {}
    batches["edited import"], ids = import_records("Tides")
    batches["overwritten edit"] = edit_papers(ids, {"volume": "1"}).batch
    for paper_id in ids:
        edit_paper(paper_id, {"volume": "2"})

    batches["deletion"] = delete_papers(import_records("Ferns")[1]).batch

    import_records("Kelp")
    batches["taken identifiers"], _ = import_records("Kelp", dois="-corrected")
    for number, paper_id in enumerate(ids):
        doi = {"scheme": "doi", "value": f"10.5555/kelp.{size}.{number}"}
        edit_paper(paper_id, {"identifiers": [doi]})

    batches["import with borrowed authors"], source_ids = import_records("Basalt")
    for source, paper_id in zip(Paper.objects.filter(pk__in=source_ids), ids, strict=True):
        edit_paper(paper_id, {"authors": [{"id": source.byline[0][0]}]})

    batches["linked import"], linked = import_records("Heron")
    for pair in pairwise([ids[0], *linked]):
        link_versions(*pair)

    batches["redo"] = edit_paper(ids[0], {"pages": "1"}).batch
    for _ in range(2 * size):
        batches["redo"] = undo_batch(batches["redo"].pk).batch
    edit_paper(ids[0], {"pages": "2"})
    return {f"undo of {name}": get_admin_path(batch, "undo") for name, batch in batches.items()}
