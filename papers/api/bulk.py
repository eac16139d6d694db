"""The work of `POST papers/bulk/`."""

from collections import Counter, defaultdict
from collections.abc import Callable

from django.core.exceptions import ValidationError
from rest_framework.exceptions import APIException

from papers.api.exceptions import serialize_error
from papers.api.paper_input import to_record
from papers.bibliography.normalization import InvalidRecord, normalize_record
from papers.bibliography.record import Problem
from papers.bibliography.text.sanitization import sanitize_line
from papers.changelog.operations import OperationResult
from papers.db.bulk import Row
from papers.importers import import_records
from papers.importers.report import ACTIONS
from papers.selectors.papers import load_papers


def upsert_papers(
    items: list[Row], update_paper: Callable[[Row], OperationResult], source: str, actor: str
) -> Row:
    """Update the items that have an `id`, import the rest as one batch, and return the report."""
    locations = [str(index) for index in range(len(items))]
    outcomes: dict[str, tuple[str, int | None]] = {}
    messages: dict[str, list[str]] = defaultdict(list)
    records = []
    for location, item in zip(locations, items, strict=True):
        try:
            if "id" in item:
                result = update_paper(item)
                outcomes[location] = "updated" if result.batch else "unchanged", result.id
            else:
                problems: list[Problem] = []
                records.append(normalize_record(to_record(item, location), problems))
                messages[location] += [problem.message for problem in problems]
        except InvalidRecord as error:
            messages[location].append(str(error))
        except (APIException, ValidationError) as error:
            messages[location].append(serialize_error(error)["detail"])
    if records:
        report = import_records(records, source=sanitize_line(source) or actor, actor=actor)
        outcomes |= {row.place: (row.action, row.paper_id) for row in report.outcomes}
        for issue in report.problems:
            messages[issue.place].append(issue.message)

    ids = [paper_id for _, paper_id in outcomes.values() if paper_id]
    public_ids = {row["id"] for row in load_papers(ids, ("id",))}
    results = []
    for location in locations:
        action, paper_id = outcomes.get(location, ("skipped", None))
        if paper_id and paper_id not in public_ids:
            # The importer's messages would quote the paper.
            paper_id, messages[location] = None, ["a curator has hidden or deleted this paper"]
        results.append({"action": action, "id": paper_id, "messages": messages[location]})
    counts = Counter(row["action"] for row in results)
    return {"read": len(items), **{name: counts[name] for name in ACTIONS}, "results": results}
