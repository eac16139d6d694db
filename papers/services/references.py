"""Adding, editing and deleting one reference of a paper."""

from papers.db.bulk import Row
from papers.services.entities import ChildRowService
from papers.services.validation.fields import assign_errors_to
from papers.services.validation.paper import REFERENCE_CLEANERS, build_reference_row


def _build_row(cleaned: Row) -> Row:
    with assign_errors_to("value" if cleaned.get("value") else "text"):
        return build_reference_row(cleaned)


_SERVICE = ChildRowService("reference", REFERENCE_CLEANERS, _build_row)
add_reference, edit_reference, delete_reference = _SERVICE.create, _SERVICE.update, _SERVICE.delete
